/** Turns a request body into the tokens that the engine will see. */
@NullMarked
package io.warmpath.prompt;

import org.jspecify.annotations.NullMarked;
