/** Threads and the clock. */
@NullMarked
package io.warmpath.server.runtime;

import org.jspecify.annotations.NullMarked;
