/** Joins the router to Envoy and to the workers. */
@NullMarked
package io.warmpath.server;

import org.jspecify.annotations.NullMarked;
