/** JSON as Python reads it, which is how the engines see a request. */
@NullMarked
package io.warmpath.prompt.json;

import org.jspecify.annotations.NullMarked;
