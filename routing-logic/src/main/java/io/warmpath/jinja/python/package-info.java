/** What a template computes with: Python's values, and the operators, methods, filters and tests on them. */
@NullMarked
package io.warmpath.jinja.python;

import org.jspecify.annotations.NullMarked;
