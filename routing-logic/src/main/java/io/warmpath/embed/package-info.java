/** The router in real time, for programs that embed it. */
@NullMarked
package io.warmpath.embed;

import org.jspecify.annotations.NullMarked;
