/** Follows a placed request, ours or another replica's, until its response ends. */
@NullMarked
package io.warmpath.reservation;

import org.jspecify.annotations.NullMarked;
