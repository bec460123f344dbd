/** Pure functions from overlap and load to a worker. */
@NullMarked
package io.warmpath.policy;

import org.jspecify.annotations.NullMarked;
