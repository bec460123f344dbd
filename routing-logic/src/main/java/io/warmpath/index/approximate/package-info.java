/** Which worker should hold which prefix, judging by the requests that we sent it. */
@NullMarked
package io.warmpath.index.approximate;

import org.jspecify.annotations.NullMarked;
