/** Seeded traffic for simulated or real workers. */
@NullMarked
package io.warmpath.simulation.workload;

import org.jspecify.annotations.NullMarked;
