/** All that differs between inference engines. Each engine has a package below this one. */
@NullMarked
package io.warmpath.engine;

import org.jspecify.annotations.NullMarked;
