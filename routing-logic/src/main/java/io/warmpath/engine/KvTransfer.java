package io.warmpath.engine;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonSplicer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The fields by which one engine's requests move KV state between workers. A request that is split has two legs, one to a
 * prefill worker and one to a decode worker. Changes to a body are as {@link JsonSplicer#pieces} takes them.
 */
public interface KvTransfer {
    /** Another worker, as a body names it. */
    record Peer(String host, OptionalInt rank, Disaggregation setup) {}

    /** The changes that make each leg out of the client's body. */
    record Legs(Map<String, @Nullable String> prefill, Map<String, @Nullable String> decode) {}

    /** The fields through which a request can make a worker contact another host. */
    List<String> fields();

    /** If so, the decode worker cannot do without the prefill worker. Otherwise the prefill leg ends before the other begins. */
    boolean legsRunTogether();

    boolean splitsApi(String path);

    /** False if the decode worker could not use what a prefill worker computes for this request. */
    default boolean splits(JsonObject body) {
        return true;
    }

    Legs legs(String path, JsonSplicer body, Peer prefiller);

    /** What the prefill worker's answer adds to the decode leg; null if it hands nothing over. */
    default @Nullable Map<String, String> handover(ByteBuffer prefillAnswer) {
        return null;
    }

    /**
     * What makes a worker load the prompt's prefix from a peer's CPU memory; empty if the engine cannot.
     *
     * @param port that of the peer's first rank
     */
    default Map<String, String> pull(Peer source, int port, boolean inPrefillLeg) {
        return Map.of();
    }
}
