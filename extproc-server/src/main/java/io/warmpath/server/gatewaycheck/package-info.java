/** {@code check --gateway}: tests the links between a client, a gateway, Warmpath and the workers. */
@NullMarked
package io.warmpath.server.gatewaycheck;

import org.jspecify.annotations.NullMarked;
