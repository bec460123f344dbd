package io.warmpath.server.engine.events;

import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import io.warmpath.index.events.WorkerBlocks;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.msgpack.value.ValueType;

/** One event of vLLM or SGLang, read from either encoding: an array with its type first, or a map. */
final class KvEvent {
    /** Twice the longest context in use, at SGLang's one token per block. */
    static final int MAX_BLOCKS = 1 << 21;

    static final int MAX_TOKENS = 1 << 23;

    /** For each type of event that we know, the fields of its array form, in order. */
    private static final Map<String, List<String>> FIELDS_BY_TYPE = Map.of(
            "BlockStored",
                    List.of(
                            "block_hashes",
                            "parent_block_hash",
                            "token_ids",
                            "block_size",
                            "lora_id",
                            "medium",
                            "lora_name",
                            "extra_keys",
                            "group_idx",
                            "kv_cache_spec_kind",
                            "kv_cache_spec_sliding_window"),
            "BlockRemoved", List.of("block_hashes", "medium", "group_idx"),
            "AllBlocksCleared", List.of());

    /** Groups that keep every block of a prefix. Window and Mamba groups skip some. */
    private static final Set<String> FULL_ATTENTION = Set.of("full_attention", "mla_attention", "sink_full_attention");

    private static final Set<String> SPARSE = Set.of("sliding_window", "sliding_window_mla", "mamba");

    private final PayloadReader in;
    private @Nullable String type;
    private long @Nullable [] blockHashes;
    private @Nullable Long parent;
    private int[] tokens = {};
    private int blockSize;
    private @Nullable Long adapterId;
    private @Nullable String adapterName;
    private @Nullable String salt;
    private Tier medium = Tier.GPU;
    private boolean remote;
    private boolean hasOwner;
    private int group = StoredBlocks.NO_GROUP;
    private String groupKind = "full_attention";
    private int window;

    /** Where {@code extra_keys} is. It can be understood only once the other fields are known. */
    private int extraKeysPosition = -1;

    private KvEvent(PayloadReader in) {
        this.in = in;
    }

    static KvEvent read(PayloadReader in) throws IOException {
        KvEvent event = new KvEvent(in);
        if (in.nextIs(ValueType.MAP)) {
            event.readMap(true);
        } else {
            event.readArray();
        }
        return event;
    }

    /** An event of an unknown type is ignored, and is not counted. So is one of a storage backend that names itself as the owner, since each has rules of its own. */
    void applyTo(WorkerBlocks blocks, EventStats counters) throws IOException {
        if (type == null) {
            throw new BadEventException("an event has no type");
        }
        if (hasOwner) {
            return;
        }
        Tier tier = remote ? Tier.EXTERNAL : medium;
        switch (type) {
            case "BlockStored" -> store(blocks, tier, counters);
            case "BlockRemoved" -> blocks.remove(blockHashes(), tier, group);
            case "AllBlocksCleared" -> blocks.clear();
            default -> {
                return;
            }
        }
        counters.events.incrementAndGet();
    }

    private long[] blockHashes() throws BadEventException {
        if (blockHashes == null) {
            throw new BadEventException("an event has no block_hashes");
        }
        return blockHashes;
    }

    private void store(WorkerBlocks blocks, Tier tier, EventStats counters) throws IOException {
        if (!FULL_ATTENTION.contains(groupKind)) {
            if (tier == Tier.GPU
                    && SPARSE.contains(groupKind)
                    && blocks.storeSparse(blockHashes(), group, blockSize, window) == WorkerBlocks.Outcome.NO_ROOM) {
                counters.unindexedStores.incrementAndGet();
            }
            return;
        }
        long[] hashes = blockHashes();
        // An adapter known only by its pod-local number gets a name that no request can have.
        String adapter = adapterName == null && adapterId != null ? "\0" + adapterId : adapterName;
        long[] digests = extraKeysPosition < 0 || tokens.length != (long) hashes.length * blockSize
                ? null
                : readExtraKeys(in.at(extraKeysPosition), hashes.length, adapter != null);
        switch (blocks.store(
                new StoredBlocks(hashes, parent, tokens, blockSize, tier, group, adapter, salt, digests))) {
            case ORPHANED -> counters.orphanStores.incrementAndGet();
            case OVERFLOWED ->
                throw new BadEventException.Oversized("the worker holds more blocks than the index's limit");
            case NO_ROOM -> counters.unindexedStores.incrementAndGet();
            case INDEXED, IGNORED -> {}
        }
    }

    /**
     * Reads vLLM's {@code extra_keys}. Each block has an untagged list: the adapter if there is one, media items, the
     * salt on a prompt's first block, then a digest of prompt embeddings. Sets {@link #salt} if the event gave none.
     *
     * @return for each block, a hash of the items that are neither adapter nor salt, or 0
     */
    private long[] readExtraKeys(PayloadReader keys, int blocks, boolean hasAdapter) throws IOException {
        if (keys.arrayLength() != blocks) {
            throw new BadEventException("extra_keys and block_hashes differ in length");
        }
        long[] digests = new long[blocks];
        for (int block = 0; block < blocks; block++) {
            int items = keys.skipNil() ? 0 : keys.arrayLength();
            if (hasAdapter && items > 0) {
                keys.skip(1);
                items--;
            }
            // A bare media identifier would pass for a salt too; either way, no plain prompt matches the block.
            if (parent == null && block == 0 && items == 1 && keys.nextIs(ValueType.STRING)) {
                salt = Objects.requireNonNullElse(salt, keys.string());
                continue;
            }
            for (; items > 0; items--) {
                digests[block] = digests[block] * 31 + keys.digestOfNext();
            }
        }
        return digests;
    }

    private void readArray() throws IOException {
        int fields = in.arrayLength() - 1;
        if (fields < 0) {
            return;
        }
        type = in.string();
        List<String> names = FIELDS_BY_TYPE.getOrDefault(type, List.of());
        int known = Math.min(fields, names.size());
        for (int i = 0; i < known; i++) {
            readField(names.get(i));
        }
        in.skip(fields - known);
    }

    private void readMap(boolean isEvent) throws IOException {
        for (int left = in.mapSize(); left > 0; left--) {
            String name = in.string();
            if ((type == null || FIELDS_BY_TYPE.containsKey(type)) && (isEvent || name.equals("cache_salt"))) {
                readField(name);
            } else {
                in.skip(1);
            }
        }
    }

    private void readField(String name) throws IOException {
        if (in.skipNil()) {
            return;
        }
        switch (name) {
            case "type" -> type = in.string();
            case "block_hashes" -> blockHashes = readBlockHashes();
            case "parent_block_hash" -> parent = in.blockHash();
            case "token_ids" -> tokens = readTokens();
            case "block_size" -> blockSize = in.smallInteger();
            case "lora_id" -> adapterId = in.integer();
            case "medium" -> medium = tierNamed(in.string());
            case "locality" -> remote = in.string().equalsIgnoreCase("REMOTE");
            case "ownership" -> hasOwner = !in.string().isEmpty();
            case "cache_salt" -> salt = in.string();
            case "group_idx" -> group = Math.max(StoredBlocks.NO_GROUP, in.smallInteger());
            case "kv_cache_spec_kind" -> groupKind = in.string();
            case "kv_cache_spec_sliding_window" -> window = in.smallInteger();
            case "lora_name" -> {
                // SGLang's array form has a map with the salt where vLLM's has the adapter.
                if (in.nextIs(ValueType.MAP)) {
                    readMap(false);
                } else {
                    adapterName = in.string();
                }
            }
            case "extra_keys" -> {
                extraKeysPosition = in.position();
                in.skip(1);
            }
            default -> in.skip(1);
        }
    }

    private long[] readBlockHashes() throws IOException {
        long[] read = new long[lengthUpTo(MAX_BLOCKS, "blocks")];
        for (int i = 0; i < read.length; i++) {
            read[i] = in.blockHash();
        }
        return read;
    }

    /** With EAGLE, SGLang sends each token paired with the next. Its stand-ins for media may pass 32 bits. */
    private int[] readTokens() throws IOException {
        int[] read = new int[lengthUpTo(MAX_TOKENS, "tokens")];
        boolean paired = read.length > 0 && in.nextIs(ValueType.ARRAY);
        for (int i = 0; i < read.length; i++) {
            if (paired && in.arrayLength() != 2) {
                throw new BadEventException("token_ids holds a list that is not a pair");
            }
            read[i] = (int) in.integer();
            in.skip(paired ? 1 : 0);
        }
        return read;
    }

    private int lengthUpTo(int limit, String unit) throws IOException {
        int length = in.arrayLength();
        if (length > limit) {
            throw new BadEventException.Oversized("an event has more than " + limit + " " + unit);
        }
        return length;
    }

    private static Tier tierNamed(String medium) {
        return switch (medium.toUpperCase(Locale.ROOT)) {
            case "GPU" -> Tier.GPU;
            case "CPU", "CPU_PINNED" -> Tier.CPU;
            case "EXTERNAL" -> Tier.EXTERNAL;
            default -> Tier.DISK;
        };
    }
}
