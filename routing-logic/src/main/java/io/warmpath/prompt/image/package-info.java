/** How many tokens an image becomes, from its header and the model's processor settings. */
@NullMarked
package io.warmpath.prompt.image;

import org.jspecify.annotations.NullMarked;
