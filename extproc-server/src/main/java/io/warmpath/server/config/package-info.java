/** Reads the configuration file and the flags that override it into validated values. */
@NullMarked
package io.warmpath.server.config;

import org.jspecify.annotations.NullMarked;
