/** The one router, which joins prompts, indexes, the fleet and a policy. */
@NullMarked
package io.warmpath.router;

import org.jspecify.annotations.NullMarked;
