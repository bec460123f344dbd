/** Turns a request's prompt into block hashes, once for each way in which its workers tokenize. */
@NullMarked
package io.warmpath.hashing;

import org.jspecify.annotations.NullMarked;
