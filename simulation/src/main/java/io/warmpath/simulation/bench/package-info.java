/** The selection benchmark: what the router costs at fleet scale, in real time. */
@NullMarked
package io.warmpath.simulation.bench;

import org.jspecify.annotations.NullMarked;
