/** The named pools, each with its own workers and router. */
@NullMarked
package io.warmpath.server.pools;

import org.jspecify.annotations.NullMarked;
