/** The statements and expressions of a parsed template, which run themselves, and their variables. */
@NullMarked
package io.warmpath.jinja.runtime;

import org.jspecify.annotations.NullMarked;
