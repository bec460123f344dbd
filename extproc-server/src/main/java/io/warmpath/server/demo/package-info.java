/** Simulated workers behind a real Envoy, with the same traffic sent by round-robin and by Warmpath. */
@NullMarked
package io.warmpath.server.demo;

import org.jspecify.annotations.NullMarked;
