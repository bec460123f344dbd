/** Parses a template's source into statements and expressions. */
@NullMarked
package io.warmpath.jinja.syntax;

import org.jspecify.annotations.NullMarked;
