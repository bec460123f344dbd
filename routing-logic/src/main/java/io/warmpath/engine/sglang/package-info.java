/** SGLang. */
@NullMarked
package io.warmpath.engine.sglang;

import org.jspecify.annotations.NullMarked;
