/** The workers: what they serve, how they are doing and how far their caches can be predicted. */
@NullMarked
package io.warmpath.fleet;

import org.jspecify.annotations.NullMarked;
