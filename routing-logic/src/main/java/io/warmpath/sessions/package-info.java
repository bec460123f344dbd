/** Which conversations are live, and how much of the workers' caches they need. */
@NullMarked
package io.warmpath.sessions;

import org.jspecify.annotations.NullMarked;
