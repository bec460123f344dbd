/** Validated, immutable settings of the router. */
@NullMarked
package io.warmpath.settings;

import org.jspecify.annotations.NullMarked;
