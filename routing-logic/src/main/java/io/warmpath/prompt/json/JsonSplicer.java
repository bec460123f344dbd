package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Changes a JSON object's own fields and keeps every other byte, since key order is part of a prompt. Immutable. */
public final class JsonSplicer {
    /** The offsets of a field's key, and of its value's first and last bytes. */
    record Field(String key, int keyStart, int valueStart, int valueEnd) {}

    private final byte[] bytes;
    private final int start;
    private final int end;
    private final List<Field> fields;

    JsonSplicer(byte[] bytes, int start, int end, List<Field> fields) {
        this.bytes = bytes;
        this.start = start;
        this.end = end;
        this.fields = fields;
    }

    public boolean has(String key) {
        return fields.stream().anyMatch(field -> field.key().equals(key));
    }

    /** A field's JSON, as it was written. Of a repeated key the last counts. */
    public @Nullable String json(String key) {
        return fields.stream()
                .filter(field -> field.key().equals(key))
                .reduce((first, second) -> second)
                .map(field -> new String(bytes, field.valueStart(), field.valueEnd() - field.valueStart(), UTF_8))
                .orElse(null);
    }

    /**
     * The changed document, in pieces that share the original's bytes. A field that was not there is put last.
     *
     * @param changes the JSON of each new value, or null to remove the field. The keys must need no escapes
     */
    public List<ByteBuffer> pieces(Map<String, ? extends @Nullable String> changes) {
        List<ByteBuffer> pieces = new ArrayList<>();
        Map<String, @Nullable String> added = new LinkedHashMap<>(changes);
        int copied = start;
        boolean keptAny = false;
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            String value = changes.get(field.key());
            added.remove(field.key());
            if (value != null) {
                pieces.add(range(copied, field.valueStart()));
                pieces.add(UTF_8.encode(value));
                copied = field.valueEnd();
            } else if (changes.containsKey(field.key())) {
                // One comma goes with the field: the one before it, or after it if it has become the first.
                pieces.add(range(copied, keptAny ? fields.get(i - 1).valueEnd() : field.keyStart()));
                copied = keptAny || i + 1 == fields.size()
                        ? field.valueEnd()
                        : fields.get(i + 1).keyStart();
                continue;
            }
            keptAny = true;
        }
        int closingBrace = end - 1;
        while (bytes[closingBrace] != '}') {
            closingBrace--;
        }
        pieces.add(range(copied, closingBrace));
        for (Map.Entry<String, @Nullable String> field : added.entrySet()) {
            if (field.getValue() != null) {
                pieces.add(UTF_8.encode((keptAny ? ",\"" : "\"") + field.getKey() + "\":" + field.getValue()));
                keptAny = true;
            }
        }
        pieces.add(range(closingBrace, end));
        return pieces;
    }

    /** The same, in one array. */
    public ByteBuffer with(Map<String, ? extends @Nullable String> changes) {
        List<ByteBuffer> pieces = pieces(changes);
        ByteBuffer whole = ByteBuffer.allocate(
                pieces.stream().mapToInt(ByteBuffer::remaining).sum());
        pieces.forEach(whole::put);
        return whole.flip();
    }

    private ByteBuffer range(int from, int to) {
        return ByteBuffer.wrap(bytes, from, to - from);
    }
}
