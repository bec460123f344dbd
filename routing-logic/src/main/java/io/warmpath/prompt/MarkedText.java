package io.warmpath.prompt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.prompt.image.ImageProcessor;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.Utf8Buffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A prompt's text with a marker in the place of each media item. */
final class MarkedText {
    private final Utf8Buffer text;
    private final byte[] marker;
    private int trueBytes;

    private MarkedText(Utf8Buffer text, String marker) {
        this.text = text;
        this.marker = marker.getBytes(UTF_8);
    }

    /** Takes the processor's own placeholders for markers. Null unless there is one for each image. */
    static @Nullable MarkedText byPlaceholders(Utf8Buffer shown, ImageProcessor processor, int images) {
        String placeholder = processor.placeholder();
        Utf8Buffer padded = shown;
        if (!processor.padding().isEmpty() && shown.isWellFormed()) {
            padded = new Utf8Buffer(shown.size());
            padded.append(
                    shown.toString().replace(placeholder, processor.padding() + placeholder + processor.padding()));
        }
        MarkedText marked = new MarkedText(padded, placeholder);
        marked.trueBytes = marked.nextMarker(0);
        int found = 0;
        for (int at = marked.trueBytes; at < padded.size(); at = marked.nextMarker(marked.after(at))) {
            found++;
        }
        return found == images ? marked : null;
    }

    /** Takes a rendering as the engine makes it, and one with {@link MediaItems#MARKER}s. */
    static MarkedText byComparing(Utf8Buffer shown, Utf8Buffer withMarkers) {
        MarkedText marked = new MarkedText(withMarkers, MediaItems.MARKER);
        byte[] bytes = withMarkers.array();
        int mismatch = Arrays.mismatch(shown.array(), 0, shown.size(), bytes, 0, withMarkers.size());
        int at = mismatch < 0 ? withMarkers.size() : mismatch;
        while (at > 0 && at < withMarkers.size() && (bytes[at] & 0xC0) == 0x80) {
            at--;
        }
        marked.trueBytes = at;
        return marked;
    }

    Utf8Buffer text() {
        return text;
    }

    /** How much of the text's start is what the engine tokenizes. */
    int trueBytes() {
        return trueBytes;
    }

    /** The text's size if there is none. */
    int nextMarker(int from) {
        byte[] bytes = text.array();
        for (int i = from; i + marker.length <= text.size(); i++) {
            if (bytes[i] == marker[0] && Arrays.equals(bytes, i, i + marker.length, marker, 0, marker.length)) {
                return i;
            }
        }
        return text.size();
    }

    int after(int markerStart) {
        return Math.min(markerStart + marker.length, text.size());
    }
}
