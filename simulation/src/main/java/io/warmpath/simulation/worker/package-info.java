/** Serves the engine model in real time, over HTTP and ZeroMQ, as vLLM would. */
@NullMarked
package io.warmpath.simulation.worker;

import org.jspecify.annotations.NullMarked;
