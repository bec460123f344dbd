/** Which worker holds which prefix, by its own events and by what we sent it. */
@NullMarked
package io.warmpath.index;

import org.jspecify.annotations.NullMarked;
