/** Speaks Envoy's ext_proc protocol on behalf of a router. */
@NullMarked
package io.warmpath.server.extproc;

import org.jspecify.annotations.NullMarked;
