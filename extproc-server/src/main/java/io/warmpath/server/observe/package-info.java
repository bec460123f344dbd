/** Measures decisions and responses, for metrics, logs and traces. */
@NullMarked
package io.warmpath.server.observe;

import org.jspecify.annotations.NullMarked;
