/** Decides whether a request goes now, waits, or is turned away, and who goes next. */
@NullMarked
package io.warmpath.admission;

import org.jspecify.annotations.NullMarked;
