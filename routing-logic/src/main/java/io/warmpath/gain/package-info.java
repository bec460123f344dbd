/** What plain balancing would get on the same traffic. */
@NullMarked
package io.warmpath.gain;

import org.jspecify.annotations.NullMarked;
