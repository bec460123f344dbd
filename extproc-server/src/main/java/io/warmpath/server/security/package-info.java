/** Certificates, the shared secret, and tenants' salts. */
@NullMarked
package io.warmpath.server.security;

import org.jspecify.annotations.NullMarked;
