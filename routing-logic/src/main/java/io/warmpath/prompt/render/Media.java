package io.warmpath.prompt.render;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.prompt.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Images, audio, video and files among a message's content parts, in any API's spelling. */
public final class Media {
    private static final Map<String, String> MODALITY_BY_TYPE = Map.ofEntries(
            Map.entry("image", "image"),
            Map.entry("image_url", "image"),
            Map.entry("input_image", "image"),
            Map.entry("image_embeds", "image"),
            Map.entry("audio_url", "audio"),
            Map.entry("input_audio", "audio"),
            Map.entry("audio_embeds", "audio"),
            Map.entry("video_url", "video"),
            Map.entry("video_embeds", "video"),
            Map.entry("prompt_embeds", "file"),
            Map.entry("file", "file"),
            Map.entry("input_file", "file"),
            Map.entry("document", "file"));

    private Media() {}

    /** {@code image}, {@code audio}, {@code video} or {@code file}; null for any other part. */
    public static @Nullable String modality(JsonObject part) {
        String type = part.string("type");
        if (type != null) {
            return MODALITY_BY_TYPE.get(type);
        }
        for (String key : part.keySet()) {
            if (MODALITY_BY_TYPE.containsKey(key)) {
                return MODALITY_BY_TYPE.get(key);
            }
        }
        return null;
    }

    /** The media that SGLang's {@code /generate} takes in fields of their own. */
    public static List<Object> besidePrompt(JsonObject body) {
        List<Object> items = new ArrayList<>();
        for (String key : List.of("image_data", "audio_data", "video_data")) {
            Object item = body.get(key);
            if (item != null && !List.of().equals(item)) {
                items.add(item);
            }
        }
        return items;
    }

    /** Stands for an item's content. A collision costs only a misplaced request, so the hash has no key. */
    static long hash(@Nullable Object item) {
        HashStream64 stream = Hashing.xxh3_64().hashStream();
        feed(item, stream);
        return stream.getAsLong();
    }

    private static void feed(@Nullable Object value, HashStream64 stream) {
        if (value instanceof JsonObject object) {
            // Clients move Anthropic's cache markers from turn to turn.
            object.forEach((key, field) -> feed(key.equals("cache_control") ? null : field, stream));
        } else if (value instanceof List<?> list) {
            list.forEach(element -> feed(element, stream));
        } else if (value != null) {
            stream.putString(value.toString());
        }
    }
}
