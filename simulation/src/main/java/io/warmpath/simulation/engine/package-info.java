/** A model of an LLM engine's scheduler and prefix cache, with no clock, thread or socket of its own. */
@NullMarked
package io.warmpath.simulation.engine;

import org.jspecify.annotations.NullMarked;
