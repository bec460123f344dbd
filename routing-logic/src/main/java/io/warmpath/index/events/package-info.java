/** Which worker holds which prefix, by its KV events. */
@NullMarked
package io.warmpath.index.events;

import org.jspecify.annotations.NullMarked;
