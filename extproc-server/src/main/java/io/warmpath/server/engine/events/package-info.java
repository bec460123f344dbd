/** Follows engines' KV events over ZeroMQ and applies them to the index. */
@NullMarked
package io.warmpath.server.engine.events;

import org.jspecify.annotations.NullMarked;
