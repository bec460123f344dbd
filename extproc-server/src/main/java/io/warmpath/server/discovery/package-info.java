/** Finds a pool's members as they come and go. */
@NullMarked
package io.warmpath.server.discovery;

import org.jspecify.annotations.NullMarked;
