package io.warmpath.prompt;

import io.warmpath.prompt.image.ImageHeader;
import io.warmpath.prompt.image.ImageProcessor;
import io.warmpath.prompt.image.ImageSize;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Media;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What takes a media item's place among a prompt's tokens: so many ids, made from a hash of its content. */
record StandIn(long hash, int tokens) {
    /** A small image, or some seconds of audio. */
    private static final int GUESSED_TOKENS = 256;

    /** For an image behind a URL, which is never fetched, or in another format. */
    private static final ImageSize GUESSED_SIZE = new ImageSize(1024, 768);

    static StandIn of(JsonObject item, @Nullable ImageProcessor processor) {
        if (processor == null || !Media.isImage(item)) {
            return new StandIn(Media.hash(item), GUESSED_TOKENS);
        }
        ImageSize size = Objects.requireNonNullElse(ImageHeader.sizeOf(Media.imageSource(item)), GUESSED_SIZE);
        return new StandIn(Media.hash(item), processor.tokens().applyAsInt(size));
    }

    static StandIn ofAll(List<JsonObject> items) {
        return new StandIn(Media.hash(items), 1);
    }

    /** Negative, so that no real token equals one. */
    int id(int position) {
        return (int) Long.rotateLeft(hash, position * Integer.SIZE) | Integer.MIN_VALUE;
    }
}
