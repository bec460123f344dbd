/** Shares what one replica has placed with the others, through Valkey or Redis. */
@NullMarked
package io.warmpath.server.replicas;

import org.jspecify.annotations.NullMarked;
