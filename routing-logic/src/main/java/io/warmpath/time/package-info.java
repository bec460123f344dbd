/** The router's clock and timer. */
@NullMarked
package io.warmpath.time;

import org.jspecify.annotations.NullMarked;
