/** Turns text into the token ids that the engines' Hugging Face tokenizers give. */
@NullMarked
package io.warmpath.prompt.tokenizer;

import org.jspecify.annotations.NullMarked;
