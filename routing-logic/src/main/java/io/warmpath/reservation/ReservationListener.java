package io.warmpath.reservation;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;

/** Hears what becomes of a router's reservations. It may be called under the router's locks, so it must be quick. */
public interface ReservationListener {
    ReservationListener NONE = new ReservationListener() {};

    /** Whether there are other replicas to tell anything. */
    default boolean hasReplicas() {
        return false;
    }

    /** Something that other replicas should know. */
    default void share(ReplicaEvent event) {}

    /** A request was placed. The pick is that of the worker that computes its prompt. */
    default void placed(ModelWorkers served, PickResult pick) {}

    default void placedByPeer(ModelWorkers served, PromptBlocks prompt) {}

    /** The gateway reached another worker than the one that it was told. */
    default void servedElsewhere(String baseModel) {}

    /** In shadow mode: what the gateway's worker held of a prompt, and what ours did. */
    default void compared(String baseModel, int promptTokens, int cachedOnGateways, int cachedOnOurs) {}
}
