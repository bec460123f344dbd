/** The only Java that keeps working from release to release. Only {@link io.warmpath.api.Policy} is for implementing: other interfaces, and enums, may grow. */
@NullMarked
package io.warmpath.api;

import org.jspecify.annotations.NullMarked;
