/** Matches a prompt against the indexes, filters the candidates, applies a policy and reserves the worker. */
@NullMarked
package io.warmpath.picker;

import org.jspecify.annotations.NullMarked;
