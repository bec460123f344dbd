/** Finds a model's tokenizer files in a folder, the Hugging Face cache or the hub. */
@NullMarked
package io.warmpath.server.engine.hub;

import org.jspecify.annotations.NullMarked;
