package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The source of one sequence of tokens. */
public sealed interface Sequence {
    /** How models spell the place of a media item: {@code <image>}, {@code <|vision_start|>}, {@code [IMG]}. */
    Pattern MEDIA_PLACEHOLDER = Pattern.compile("(?i)<[|\\w]{0,16}(image|img|vision|video|audio)[|\\w]{0,16}>|\\[IMG]");

    /** Ids that the client made itself. */
    @SuppressWarnings("ArrayRecordComponent") // Too long to copy, and never compared.
    record Ids(int[] ids) implements Sequence {}

    /** Text, produced on demand because a conversation with media is rendered twice. */
    @FunctionalInterface
    non-sealed interface Text extends Sequence {
        /** Fills an empty sink. Returns any further text that the engine tokenizes apart and appends. */
        String write(MediaItems media, ZonedDateTime now, TextSink out);
    }

    /** Reads a prompt that needs no template: a string, token ids, or a list of either. */
    static List<Sequence> of(JsonObject body, String field) {
        Object prompt = body.get(field);
        boolean batch = prompt instanceof List<?> list && !list.isEmpty() && !(list.get(0) instanceof Long);
        List<JsonObject> media = Media.besidePrompt(body);
        List<Sequence> sequences = new ArrayList<>();
        for (Object item : batch ? body.list(field) : Collections.singletonList(prompt)) {
            if (item instanceof String text) {
                sequences.add(text(text, sequences.isEmpty() ? media : List.of()));
            } else if (item instanceof List<?> ids) {
                sequences.add(ids(ids));
            } else {
                throw new RejectedRequestException(field + " must be a string, token ids, or a list of either");
            }
        }
        return sequences;
    }

    static Ids ids(List<?> values) {
        int[] ids = new int[values.size()];
        for (int i = 0; i < ids.length; i++) {
            if (!(values.get(i) instanceof Long id) || id < 0 || id > Integer.MAX_VALUE) {
                throw new RejectedRequestException("token id " + i + " is not an integer from 0 to 2147483647");
            }
            ids[i] = id.intValue();
        }
        return new Ids(ids);
    }

    private static Text text(String text, List<JsonObject> items) {
        return (media, now, out) -> {
            if (items.isEmpty()) {
                out.append(text);
            } else {
                Matcher placeholder = MEDIA_PLACEHOLDER.matcher(text);
                int place = placeholder.find() ? placeholder.start() : 0;
                out.append(text.substring(0, place));
                items.forEach(item -> out.append(media.text(item)));
                out.append(text.substring(place));
            }
            return "";
        };
    }
}
