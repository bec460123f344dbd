/** The parts from which an engine's renderer turns a request into a template's input, text or token ids. */
@NullMarked
package io.warmpath.prompt.render;

import org.jspecify.annotations.NullMarked;
