/** The real router over simulated engines, in virtual time. */
@NullMarked
package io.warmpath.simulation.replay;

import org.jspecify.annotations.NullMarked;
