/** Adds Warmpath to a user's Envoy bootstrap, by edits to its text. */
@NullMarked
package io.warmpath.gateway.attach;

import org.jspecify.annotations.NullMarked;
