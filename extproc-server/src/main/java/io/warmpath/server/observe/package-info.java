/** Metrics, and the port that serves them. */
@NullMarked
package io.warmpath.server.observe;

import org.jspecify.annotations.NullMarked;
