/** The status port: the page, explanations, metrics and readiness. */
@NullMarked
package io.warmpath.server.status;

import org.jspecify.annotations.NullMarked;
