/** Jinja chat templates, rendered as Python's transformers library renders them. */
@NullMarked
package io.warmpath.jinja;

import org.jspecify.annotations.NullMarked;
