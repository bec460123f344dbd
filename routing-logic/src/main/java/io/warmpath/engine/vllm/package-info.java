/** vLLM. */
@NullMarked
package io.warmpath.engine.vllm;

import org.jspecify.annotations.NullMarked;
