package io.warmpath.fleet;

import io.warmpath.api.Mode;
import io.warmpath.engine.EngineAdapter;

/** Workers that see a prompt as the same blocks, so that it is tokenized and hashed once for all of them. */
public record TokenizationGroup(TokenSource tokens, EngineAdapter engine, int blockSize) {
    private static final TokenSource NO_TOKENS = new TokenSource.Missing();

    static TokenizationGroup of(Worker worker, Mode mode) {
        WorkerProfile profile = worker.profile();
        return mode == Mode.TEXT
                ? new TokenizationGroup(NO_TOKENS, profile.engine(), 0)
                : new TokenizationGroup(profile.tokens(), profile.engine(), worker.blockSize());
    }
}
