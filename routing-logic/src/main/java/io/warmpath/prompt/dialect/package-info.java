/** How vLLM and SGLang turn each API's request into a template's input, or into text or ids. */
@NullMarked
package io.warmpath.prompt.dialect;

import org.jspecify.annotations.NullMarked;
