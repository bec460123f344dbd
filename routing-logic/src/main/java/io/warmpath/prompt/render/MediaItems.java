package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides what a template sees in place of each media item during one rendering. Not thread-safe.
 *
 * <p>Each template spells an item's placeholder in its own way. Unless we know the model's, a conversation is rendered
 * as the engine renders it, and again with a marker for each item. The two agree up to the first item, and the markers
 * show where the others are.
 */
public final class MediaItems {
    /** A noncharacter, which no placeholder begins with and no filter changes. */
    public static final String MARKER = "\uFDD0";

    private final boolean marking;
    private final List<JsonObject> items = new ArrayList<>();

    private MediaItems(boolean marking) {
        this.marking = marking;
    }

    public static MediaItems asTheEngineShowsThem() {
        return new MediaItems(false);
    }

    public static MediaItems asMarkers() {
        return new MediaItems(true);
    }

    public boolean sawAny() {
        return !items.isEmpty();
    }

    /** In the order of the conversation. */
    public List<JsonObject> items() {
        return items;
    }

    /** The content part that stands for the item. */
    public JsonObject part(JsonObject item, String modality) {
        String marker = text(item);
        return marking ? Messages.textPart(marker) : JsonObject.of("type", modality);
    }

    /** The text that stands for the item. The engine's own placeholder is not known, and is left out. */
    public String text(JsonObject item) {
        items.add(item);
        return marking ? MARKER : "";
    }
}
