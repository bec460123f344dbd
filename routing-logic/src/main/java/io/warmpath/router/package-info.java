/** The pipeline that takes a request through the other packages. Start at {@link io.warmpath.router.RequestPipeline}. */
@NullMarked
package io.warmpath.router;

import org.jspecify.annotations.NullMarked;
