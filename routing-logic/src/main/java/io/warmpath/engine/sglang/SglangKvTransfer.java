package io.warmpath.engine.sglang;

import io.warmpath.engine.KvTransfer;
import io.warmpath.prompt.json.JsonSplicer;
import io.warmpath.prompt.render.RequestFormat;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** SGLang's bootstrap fields. The legs meet in a room at the prefill worker, which then pushes the KV state. */
final class SglangKvTransfer implements KvTransfer {
    private static final String HOST = "bootstrap_host";
    private static final String PORT = "bootstrap_port";
    private static final String ROOM = "bootstrap_room";
    private static final String PREFILL_RANK = "disagg_prefill_dp_rank";
    private static final int USUAL_PORT = 8998;

    /** A batch counts up from its room, and must stay within 63 bits. */
    private static final long ROOMS = 1L << 62;

    /** Whoever guesses a room could take its KV state. */
    private static final SecureRandom RANDOM = new SecureRandom();

    @Override
    public List<String> fields() {
        return List.of(HOST, PORT, ROOM, PREFILL_RANK, "bootstrap_pair_key");
    }

    @Override
    public boolean legsRunTogether() {
        return true;
    }

    @Override
    public boolean splitsApi(String path) {
        RequestFormat format = RequestFormat.forPath(path);
        return format != null && format != RequestFormat.EMBEDDINGS;
    }

    @Override
    public Legs legs(String path, JsonSplicer body, Peer prefiller) {
        int port = prefiller.setup().bootstrapPort();
        int ranks = prefiller.setup().ranks();
        // By default a prefill server expects the room, modulo its ranks, to be the rank.
        long room = RANDOM.nextLong(1, ROOMS / ranks) * ranks + prefiller.rank().orElseGet(() -> RANDOM.nextInt(ranks));

        Map<String, @Nullable String> decode = new LinkedHashMap<>();
        decode.put(HOST, '"' + prefiller.host() + '"');
        decode.put(PORT, Integer.toString(port > 0 ? port : USUAL_PORT));
        decode.put(ROOM, Long.toString(room));
        Map<String, @Nullable String> prefill = new LinkedHashMap<>(decode);
        prefiller.rank().ifPresent(rank -> {
            prefill.put("routed_dp_rank", Integer.toString(rank));
            decode.put(PREFILL_RANK, Integer.toString(rank));
        });
        return new Legs(prefill, decode);
    }
}
