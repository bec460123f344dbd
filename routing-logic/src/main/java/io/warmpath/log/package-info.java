/** Logging that never quotes a prompt. */
@NullMarked
package io.warmpath.log;

import org.jspecify.annotations.NullMarked;
