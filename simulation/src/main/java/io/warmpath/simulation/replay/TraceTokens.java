package io.warmpath.simulation.replay;

import io.warmpath.simulation.engine.Tokens;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Tokens for a request that has only block ids. Half of an id's 64 bits are its block's first token, and the other half
 * fills the rest. What follows the named tokens is the request's own.
 */
public final class TraceTokens implements Tokens {
    private static final long ODD = 0x9E3779B97F4A7C15L;

    private final long[] ids;
    private final int tokensPerId;
    private final int namedTokens;
    private final long ownId;

    public TraceTokens(TraceRequest request) {
        TracePrompt prompt = request.prompt();
        this.ids = prompt.ids();
        this.tokensPerId = prompt.tokensPerId();
        this.namedTokens = prompt.namedTokens();
        this.ownId = new SplittableRandom(~request.number()).nextLong();
    }

    @Override
    public int[] copy(int from, int to) {
        int[] tokens = new int[to - from];
        for (int start = from, end; start < to; start = end) {
            end = endOfRun(start, to);
            long bits = bitsAt(start);
            Arrays.fill(tokens, start - from, end - from, (int) (bits >>> 32));
            tokens[start - from] = start == startOfRun(start) ? (int) bits : (int) (bits >>> 32);
        }
        return tokens;
    }

    @Override
    public long digest(int from, int to) {
        long digest = 0;
        for (int start = from; start < to; start = endOfRun(start, to)) {
            digest = (Long.rotateLeft(digest, 29) + bitsAt(start) + start) * ODD;
        }
        return digest;
    }

    private long bitsAt(int position) {
        return position < namedTokens ? ids[position / tokensPerId] * ODD : ownId;
    }

    private int startOfRun(int position) {
        return position < namedTokens ? position - position % tokensPerId : namedTokens;
    }

    private int endOfRun(int position, int limit) {
        return position < namedTokens
                ? Math.min(limit, Math.min(namedTokens, startOfRun(position) + tokensPerId))
                : limit;
    }
}
