/** Generates a gateway's configuration from a plain description of it. */
@NullMarked
package io.warmpath.gateway;

import org.jspecify.annotations.NullMarked;
