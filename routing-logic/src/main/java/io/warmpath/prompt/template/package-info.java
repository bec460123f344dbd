/** Jinja chat templates, rendered as Python's transformers library renders them. */
@NullMarked
package io.warmpath.prompt.template;

import org.jspecify.annotations.NullMarked;
