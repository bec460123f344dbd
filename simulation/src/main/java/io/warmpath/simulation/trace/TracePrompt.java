package io.warmpath.simulation.trace;

/**
 * A prompt known by its shape alone. Prompts share a prefix as far as their ids agree.
 *
 * @param ids one for each {@code tokensPerId} tokens. The turns of a conversation may share one array
 * @param namedTokens how many tokens the ids stand for. More than {@code tokens} where they go on into the answer, so
 *     that the next turn can hit it. Later tokens are shared with no other prompt
 */
@SuppressWarnings("ArrayRecordComponent") // Passed along and never compared.
public record TracePrompt(int tokens, long[] ids, int tokensPerId, int namedTokens) {
    /** With ids that do not go on into the answer. */
    public TracePrompt(int tokens, long[] ids, int tokensPerId) {
        this(tokens, ids, tokensPerId, (int) Math.min(tokens, (long) ids.length * tokensPerId));
    }

    /** The same prompt, whose text goes on as {@code longerIds} say, for up to {@code answerTokens} more tokens. */
    public TracePrompt continuedBy(long[] longerIds, int answerTokens) {
        int named = (int) Math.min(tokens + answerTokens, (long) longerIds.length * tokensPerId);
        return new TracePrompt(tokens, longerIds, tokensPerId, named);
    }
}
