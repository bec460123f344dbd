/** Traffic to replay, and the files that it is read from. */
@NullMarked
package io.warmpath.simulation.trace;

import org.jspecify.annotations.NullMarked;
