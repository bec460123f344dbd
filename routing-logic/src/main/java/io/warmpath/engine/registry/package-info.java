/** The list of supported engines. */
@NullMarked
package io.warmpath.engine.registry;

import org.jspecify.annotations.NullMarked;
