/** The only Java that keeps working from release to release. Its interfaces are for calling, not implementing, and its enums may grow. */
@NullMarked
package io.warmpath.api;

import org.jspecify.annotations.NullMarked;
