/** Writes live traffic as a trace for replay. */
@NullMarked
package io.warmpath.server.recording;

import org.jspecify.annotations.NullMarked;
