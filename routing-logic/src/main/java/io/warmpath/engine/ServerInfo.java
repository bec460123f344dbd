package io.warmpath.engine;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an engine says of its own setup.
 *
 * @param version empty if it does not say
 * @param tokenizer the hub name or folder that it loaded its tokenizer from
 * @param ranks how many data-parallel ranks take requests through this server; 0 if only its metrics tell
 * @param lacksReasoningParser true only if it says so
 * @param publishers of KV events, by the rank that its metrics use
 */
public record ServerInfo(
        String version,
        @Nullable String tokenizer,
        int ranks,
        boolean lacksReasoningParser,
        Map<Integer, Publisher> publishers,
        Disaggregation disaggregation) {
    public ServerInfo(String version, @Nullable String tokenizer, int ranks, Map<Integer, Publisher> publishers) {
        this(version, tokenizer, ranks, false, publishers, Disaggregation.UNKNOWN);
    }

    public static final ServerInfo NONE = new ServerInfo("", null, 0, Map.of());
    public static final int MAX_RANKS = 256;

    /**
     * Where one rank publishes.
     *
     * @param host null if it listens on the server's own
     * @param replayPort 0 for none
     */
    public record Publisher(@Nullable String host, int port, int replayPort) {}
}
