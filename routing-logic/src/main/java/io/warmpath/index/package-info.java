/** Block hashes, which name a prompt's prefixes in every index. */
@NullMarked
package io.warmpath.index;

import org.jspecify.annotations.NullMarked;
