/** A comparison of policies as a table, as JSON and as a page. */
@NullMarked
package io.warmpath.simulation.report;

import org.jspecify.annotations.NullMarked;
