/** Learns from the workers what they serve and how they are doing, and asks them for tokens. */
@NullMarked
package io.warmpath.server.engine;

import org.jspecify.annotations.NullMarked;
