package io.warmpath.server.engine.events;

import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.msgpack.value.ValueType;

/** One event of vLLM or SGLang, read from either encoding: an array with its type first, or a map. */
final class KvEvent {
    /** Twice the longest context in use, at SGLang's one token per block. */
    static final int MAX_BLOCKS = 1 << 21;

    static final int MAX_TOKENS = 1 << 23;

    enum Type {
        STORED(
                "block_hashes",
                "parent_block_hash",
                "token_ids",
                "block_size",
                "lora_id",
                "medium",
                "lora_name",
                "extra_keys",
                "group_idx",
                "kv_cache_spec_kind"),
        REMOVED("block_hashes", "medium", "group_idx"),
        CLEARED,
        UNKNOWN;

        /** The fields of the array form, in order. */
        @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
        private final List<String> fields;

        Type(String... fields) {
            this.fields = List.of(fields);
        }

        static Type named(String name) {
            return switch (name) {
                case "BlockStored" -> STORED;
                case "BlockRemoved" -> REMOVED;
                case "AllBlocksCleared" -> CLEARED;
                default -> UNKNOWN;
            };
        }
    }

    /** Groups that keep every block of a prefix. Window and Mamba groups skip some. */
    private static final Set<String> FULL_ATTENTION = Set.of("full_attention", "mla_attention", "sink_full_attention");

    private final PayloadReader in;
    private @Nullable Type type;
    private long @Nullable [] handles;
    private @Nullable Long parent;
    private int[] tokens = {};
    private int blockSize;
    private @Nullable Long adapterId;
    private @Nullable String adapterName;
    private @Nullable String salt;
    private Tier medium = Tier.GPU;
    private boolean remote;
    private int group = StoredBlocks.NO_GROUP;
    private boolean fullAttention = true;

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

    Type type() throws BadEventException {
        if (type == null) {
            throw BadEventException.undecodable("an event has no type");
        }
        return type;
    }

    long[] handles() throws BadEventException {
        if (handles == null) {
            throw BadEventException.undecodable("an event has no block_hashes");
        }
        return handles;
    }

    Tier tier() {
        return remote ? Tier.EXTERNAL : medium;
    }

    int group() {
        return group;
    }

    boolean isFullAttention() {
        return fullAttention;
    }

    StoredBlocks stored() throws IOException {
        // An adapter known only by its pod-local number gets a name that no request can have.
        String adapter = adapterName == null && adapterId != null ? "\0" + adapterId : adapterName;
        ExtraKeys extra = extraKeysPosition < 0 || tokens.length != (long) handles().length * blockSize
                ? ExtraKeys.NONE
                : ExtraKeys.read(in.at(extraKeysPosition), handles().length, adapter != null, parent == null);
        String anySalt = salt != null ? salt : extra.salt();
        return new StoredBlocks(handles(), parent, tokens, blockSize, tier(), group, adapter, anySalt, extra.digests());
    }

    private void readArray() throws IOException {
        int fields = in.arrayLength() - 1;
        if (fields < 0) {
            return;
        }
        Type named = Type.named(in.string());
        type = named;
        int known = Math.min(fields, named.fields.size());
        for (int i = 0; i < known; i++) {
            readField(named.fields.get(i));
        }
        in.skip(fields - known);
    }

    private void readMap(boolean isEvent) throws IOException {
        for (int left = in.mapSize(); left > 0; left--) {
            String name = in.string();
            if (type != Type.UNKNOWN && (isEvent || name.equals("cache_salt"))) {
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
            case "type" -> type = Type.named(in.string());
            case "block_hashes" -> handles = readHandles();
            case "parent_block_hash" -> parent = in.handle();
            case "token_ids" -> tokens = readTokens();
            case "block_size" -> blockSize = in.smallInteger();
            case "lora_id" -> adapterId = in.integer();
            case "medium" -> medium = tierNamed(in.string());
            case "locality" -> remote = in.string().equalsIgnoreCase("REMOTE");
            case "cache_salt" -> salt = in.string();
            case "group_idx" -> group = Math.max(StoredBlocks.NO_GROUP, in.smallInteger());
            case "kv_cache_spec_kind" -> fullAttention = FULL_ATTENTION.contains(in.string());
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

    private long[] readHandles() throws IOException {
        long[] read = new long[lengthUpTo(MAX_BLOCKS, "blocks")];
        for (int i = 0; i < read.length; i++) {
            read[i] = in.handle();
        }
        return read;
    }

    /** With EAGLE, SGLang sends each token paired with the next. Its stand-ins for media may pass 32 bits. */
    private int[] readTokens() throws IOException {
        int[] read = new int[lengthUpTo(MAX_TOKENS, "tokens")];
        boolean paired = read.length > 0 && in.nextIs(ValueType.ARRAY);
        for (int i = 0; i < read.length; i++) {
            if (paired && in.arrayLength() != 2) {
                throw BadEventException.undecodable("token_ids holds a list that is not a pair");
            }
            read[i] = (int) in.integer();
            in.skip(paired ? 1 : 0);
        }
        return read;
    }

    private int lengthUpTo(int limit, String unit) throws IOException {
        int length = in.arrayLength();
        if (length > limit) {
            throw BadEventException.oversized("an event has more than " + limit + " " + unit);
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
