/** What a template can name without defining it: filters, tests, methods, functions and {@code loop}. */
@NullMarked
package io.warmpath.jinja.builtins;

import org.jspecify.annotations.NullMarked;
