package io.warmpath.sessions;

import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.LruMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Recognises a conversation: a prompt continues an earlier one if it contains that prompt's <em>anchor</em>, a block key
 * near its end. A key stands for all the tokens before it, so a shared system prompt is not enough. Not thread-safe.
 */
final class TurnHistory {
    /** A template ends a prompt with a few tokens, such as an opening {@code <think>}, that the next turn may not repeat. */
    private static final int UNSTABLE_TOKENS = 16;

    /** Anchors lie only at multiples of this, which saves most of the lookups. */
    private static final int ANCHOR_SPACING_TOKENS = 64;

    /** No block has this key. */
    static final long NO_ANCHOR = 0;

    private final Map<Long, Turn> byAnchor;
    private final Map<Long, Long> anchorByName;

    TurnHistory(int limit) {
        byAnchor = new LruMap<>(limit);
        anchorByName = new LruMap<>(limit);
    }

    static long anchorOf(PromptBlocks prompt) {
        int stable = (int) ((prompt.promptTokens() - UNSTABLE_TOKENS) / prompt.tokensPerKey());
        int blocks = roundedDown(Math.min(prompt.keys().length, stable), prompt);
        return blocks > 0 ? prompt.keys()[blocks - 1] : NO_ANCHOR;
    }

    private static int spacing(PromptBlocks prompt) {
        // The size of a block of text is an estimate that drifts, and is not known of another replica's prompts.
        return prompt.verifiableBlocks() == 0 ? 1 : Math.max(1, (int) (ANCHOR_SPACING_TOKENS / prompt.tokensPerKey()));
    }

    private static int roundedDown(int blocks, PromptBlocks prompt) {
        return blocks - blocks % spacing(prompt);
    }

    /** The longest earlier prompt that this one continues. */
    @Nullable
    Turn continuedBy(PromptBlocks prompt) {
        long[] keys = prompt.keys();
        int spacing = spacing(prompt);
        for (int blocks = roundedDown(keys.length, prompt); blocks > 0; blocks -= spacing) {
            Turn earlier = byAnchor.get(keys[blocks - 1]);
            if (earlier != null) {
                return earlier;
            }
        }
        return null;
    }

    @Nullable
    Turn withAnchor(long anchor) {
        return byAnchor.get(anchor);
    }

    /** The latest turn of a session that its client has named. */
    @Nullable
    Turn named(@Nullable Long name) {
        Long anchor = name == null ? null : anchorByName.get(name);
        return anchor == null ? null : byAnchor.get(anchor);
    }

    void add(Turn turn) {
        byAnchor.put(turn.anchor, turn);
    }

    void name(long name, long anchor) {
        anchorByName.put(name, anchor);
    }

    void remove(Turn turn) {
        byAnchor.remove(turn.anchor, turn);
    }
}
