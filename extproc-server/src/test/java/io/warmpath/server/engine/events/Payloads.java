package io.warmpath.server.engine.events;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;

/** Engines' messages, built from Java values. Block {@code n} holds the token {@code n} 16 times. */
final class Payloads {
    static final int BLOCK = 16;

    /** Bytes that go into a payload as they are. */
    record Raw(String hex) {}

    private Payloads() {}

    static int[] tokens(int... blocks) {
        return IntStream.range(0, blocks.length * BLOCK)
                .map(i -> blocks[i / BLOCK])
                .toArray();
    }

    static List<Object> list(Object... items) {
        return Arrays.asList(items);
    }

    static Map<Object, Object> map(Object... namesAndValues) {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            map.put(namesAndValues[i], namesAndValues[i + 1]);
        }
        return map;
    }

    /** A first block whose hash is its number, with further or other fields. */
    static Map<Object, Object> stored(int block, Object... fields) {
        Map<Object, Object> event = map(
                "type", "BlockStored", "block_hashes", list(block), "token_ids", tokens(block), "block_size", BLOCK);
        event.putAll(map(fields));
        return event;
    }

    static Map<Object, Object> removed(Object hash, Object... fields) {
        Map<Object, Object> event = map("type", "BlockRemoved", "block_hashes", list(hash));
        event.putAll(map(fields));
        return event;
    }

    static byte[] batch(double timestamp, Object... events) {
        return pack(list(timestamp, list(events), 0));
    }

    static byte[] pack(Object value) {
        try (MessageBufferPacker out = MessagePack.newDefaultBufferPacker()) {
            write(out, value);
            return out.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void write(MessageBufferPacker out, Object value) throws IOException {
        if (value == null) {
            out.packNil();
        } else if (value instanceof Raw raw) {
            out.writePayload(HexFormat.of().parseHex(raw.hex()));
        } else if (value instanceof String text) {
            out.packString(text);
        } else if (value instanceof Double number) {
            out.packDouble(number);
        } else if (value instanceof Number number) {
            out.packLong(number.longValue());
        } else if (value instanceof byte[] bytes) {
            out.packBinaryHeader(bytes.length).writePayload(bytes);
        } else if (value instanceof int[] numbers) {
            out.packArrayHeader(numbers.length);
            for (int number : numbers) {
                out.packInt(number);
            }
        } else if (value instanceof Map<?, ?> map) {
            out.packMapHeader(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                write(out, entry.getKey());
                write(out, entry.getValue());
            }
        } else {
            List<?> items = (List<?>) value;
            out.packArrayHeader(items.size());
            for (Object item : items) {
                write(out, item);
            }
        }
    }
}
