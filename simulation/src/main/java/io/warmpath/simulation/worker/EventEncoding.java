package io.warmpath.simulation.worker;

import io.warmpath.simulation.engine.CacheEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.value.Value;
import org.msgpack.value.ValueFactory;

/** The two MessagePack layouts in which vLLM has published KV events. */
public enum EventEncoding {
    /** Each event is a map of named fields, as in current versions. */
    MAP,
    /** Each event is an array of the same fields, as in versions before mid-2026. */
    ARRAY;

    byte[] encode(List<CacheEvent> events, Instant now) {
        Value batch = ValueFactory.newArray(
                ValueFactory.newFloat(now.getEpochSecond() + now.getNano() / 1e9),
                ValueFactory.newArray(events.stream().map(this::event).toList()),
                ValueFactory.newInteger(0));
        try (MessageBufferPacker packer = MessagePack.newDefaultBufferPacker()) {
            packer.packValue(batch);
            return packer.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Value event(CacheEvent event) {
        Map<String, Value> fields = new LinkedHashMap<>();
        if (event instanceof CacheEvent.Stored stored) {
            putStored(stored, fields);
        } else if (event instanceof CacheEvent.Offloaded offloaded) {
            putStored(new CacheEvent.Stored(offloaded.hashes(), null, new int[0], 0, null), fields);
            fields.put("medium", ValueFactory.newString("CPU"));
        } else if (event instanceof CacheEvent.Removed removed) {
            fields.put("type", ValueFactory.newString("BlockRemoved"));
            fields.put("block_hashes", hashes(removed.hashes()));
            fields.put("medium", ValueFactory.newString(removed.tier().name()));
            fields.put("group_idx", ValueFactory.newInteger(0));
        }
        if (this == ARRAY) {
            return ValueFactory.newArray(List.copyOf(fields.values()));
        }
        ValueFactory.MapBuilder map = ValueFactory.newMapBuilder();
        fields.forEach((name, value) -> map.put(ValueFactory.newString(name), value));
        return map.build();
    }

    private static void putStored(CacheEvent.Stored stored, Map<String, Value> fields) {
        Long parent = stored.parent();
        Value[] extraKeys = new Value[stored.hashes().length];
        Arrays.fill(extraKeys, ValueFactory.newNil());
        if (stored.salt() != null) {
            extraKeys[0] = ValueFactory.newArray(ValueFactory.newString(stored.salt()));
        }
        fields.put("type", ValueFactory.newString("BlockStored"));
        fields.put("block_hashes", hashes(stored.hashes()));
        fields.put("parent_block_hash", parent == null ? ValueFactory.newNil() : unsigned(parent));
        fields.put(
                "token_ids",
                ValueFactory.newArray(Arrays.stream(stored.tokens())
                        .mapToObj(ValueFactory::newInteger)
                        .toList()));
        fields.put("block_size", ValueFactory.newInteger(stored.blockSize()));
        fields.put("lora_id", ValueFactory.newNil());
        fields.put("medium", ValueFactory.newString("GPU"));
        fields.put("lora_name", ValueFactory.newNil());
        fields.put("extra_keys", ValueFactory.newArray(extraKeys));
        fields.put("group_idx", ValueFactory.newInteger(0));
        fields.put("kv_cache_spec_kind", ValueFactory.newString("full_attention"));
    }

    private static Value hashes(long[] hashes) {
        return ValueFactory.newArray(
                Arrays.stream(hashes).mapToObj(EventEncoding::unsigned).toList());
    }

    private static Value unsigned(long hash) {
        return ValueFactory.newInteger(new BigInteger(Long.toUnsignedString(hash)));
    }
}
