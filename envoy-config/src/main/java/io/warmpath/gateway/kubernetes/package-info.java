/** Resources for Istio and Envoy Gateway, and how they compose with those that a cluster has. */
@NullMarked
package io.warmpath.gateway.kubernetes;

import org.jspecify.annotations.NullMarked;
