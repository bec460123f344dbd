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

    public static boolean isImage(JsonObject part) {
        return "image".equals(modality(part));
    }

    /** An image part's URL or base64, wherever its API keeps that; empty if it has neither. */
    public static String imageSource(JsonObject part) {
        return part.get("image_url") instanceof JsonObject source
                ? source.string("url", source.string("data", ""))
                : part.string("image_url", "");
    }

    /** Whether a request of any API has media. */
    public static boolean isIn(JsonObject body) {
        return isAmong(body.list("messages"))
                || isAmong(body.list("input"))
                || !besidePrompt(body).isEmpty();
    }

    private static boolean isAmong(List<?> parts) {
        return parts.stream()
                .anyMatch(each -> each instanceof JsonObject part
                        && (modality(part) != null || isAmong(part.list("content")) || isAmong(part.list("output"))));
    }

    /** The media that SGLang's {@code /generate} takes in fields of their own, as content parts. */
    public static List<JsonObject> besidePrompt(JsonObject body) {
        List<JsonObject> items = new ArrayList<>();
        for (String modality : List.of("image", "audio", "video")) {
            Object given = body.get(modality + "_data");
            if (given != null) {
                for (Object source : given instanceof List<?> list ? list : List.of(given)) {
                    items.add(JsonObject.of("type", modality + "_url").with(modality + "_url", source));
                }
            }
        }
        return items;
    }

    /** Stands for an item's content. A collision costs only a misplaced request, so the hash has no key. */
    public static long hash(@Nullable Object item) {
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
