/** Compares a sample of our predictions with what the engines report. */
@NullMarked
package io.warmpath.selfcheck;

import org.jspecify.annotations.NullMarked;
