/** Python's values, operators and formatting, within the limits of one rendering. */
@NullMarked
package io.warmpath.jinja.python;

import org.jspecify.annotations.NullMarked;
