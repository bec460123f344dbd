/** The commands of the jar. */
@NullMarked
package io.warmpath.server.cli;

import org.jspecify.annotations.NullMarked;
