/** Any other server of the OpenAI API. */
@NullMarked
package io.warmpath.engine.other;

import org.jspecify.annotations.NullMarked;
