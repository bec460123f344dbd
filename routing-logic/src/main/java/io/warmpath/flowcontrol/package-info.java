/** Decides whether a request goes now, waits in a queue or is rejected, and which queued request goes next. */
@NullMarked
package io.warmpath.flowcontrol;

import org.jspecify.annotations.NullMarked;
