package io.warmpath.prompt;

import io.warmpath.index.LastKeys;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The tokens that an engine will make of a request.
 *
 * @param ids holds the first sequence in {@code [0, length)}; from the first media item on, the ids
 *     are stand-ins made from a hash of the content
 * @param matchable how many leading ids equal the engine's
 * @param totalTokens the tokens of all sequences of a batch
 * @param exact whether {@code totalTokens} is what the engine will report, and not an estimate
 * @param outOfTime whether tokenizing stopped at the deadline
 * @param lastKeys the block keys of the conversation's last turn, if these ids were written over its own
 */
@SuppressWarnings("ArrayRecordComponent") // Too long to copy, and never compared.
public record Prompt(
        int[] ids,
        int length,
        int matchable,
        int totalTokens,
        boolean exact,
        boolean outOfTime,
        @Nullable LastKeys lastKeys) {
    public Prompt(int[] ids, int length, int matchable, int totalTokens, boolean exact, boolean outOfTime) {
        this(ids, length, matchable, totalTokens, exact, outOfTime, null);
    }

    Prompt following(LastKeys keys) {
        return new Prompt(ids, length, matchable, totalTokens, exact, outOfTime, keys);
    }

    /** Overwrites the first id. Block keys are chained, so all of them then depend on the salt. */
    Prompt saltedWith(StandIn salt) {
        Arrays.fill(ids, 0, Math.min(1, length), salt.id(0));
        return new Prompt(ids, length, 0, totalTokens, exact, outOfTime);
    }

    /** The ids are copied if any is left out, since the next turn may be written over them. */
    Prompt without(int id) {
        int found = 0;
        int amongMatchable = 0;
        for (int i = 0; i < length; i++) {
            if (ids[i] == id) {
                found++;
                amongMatchable += i < matchable ? 1 : 0;
            }
        }
        if (found == 0) {
            return this;
        }
        int[] kept = Arrays.stream(ids, 0, length).filter(each -> each != id).toArray();
        return new Prompt(kept, kept.length, matchable - amongMatchable, totalTokens - found, exact, outOfTime);
    }
}
