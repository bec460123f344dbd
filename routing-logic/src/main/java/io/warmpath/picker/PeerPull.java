package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import io.warmpath.picker.WorkerChooser.Choice;
import org.jspecify.annotations.Nullable;

/** The tokens that continue the chosen worker's hit, and that it can load from another server's CPU memory. */
record PeerPull(Worker source, int tokens) {
    /** Null unless a pull is quicker than computing those tokens. */
    static @Nullable PeerPull cheapest(Choice choice, long nowNanos) {
        PromptBlocks blocks = choice.match().blocks();
        int hitTokens = choice.candidate().match().hitTokens();
        int from = (int) (hitTokens / blocks.tokensPerKey());
        int to = Math.min(blocks.verifiableBlocks(), blocks.reusableBlocks());
        PeerPull longest = null;
        for (WorkerMatch match : choice.weighed()) {
            Worker peer = match.worker();
            if (from < to
                    && peer != choice.worker()
                    && match.mode() == Mode.EVENTS
                    && match.blocks().keys() == blocks.keys()
                    && peer.blocks().hasOffloaded()) {
                int tokens = blocks.cachedTokens(from + peer.blocks().hostMatch(blocks.keys(), from, to)) - hitTokens;
                longest = tokens > (longest == null ? 0 : longest.tokens) ? new PeerPull(peer, tokens) : longest;
            }
        }
        return longest != null
                        && choice.worker().pullTime().seconds(longest.tokens, nowNanos)
                                < choice.candidate().load().speed().seconds(longest.tokens, hitTokens)
                ? longest
                : null;
    }
}
