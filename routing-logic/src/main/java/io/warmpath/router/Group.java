package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerProfile;

/** Workers that see a prompt as the same blocks, so that it is tokenized and hashed once for all of them. */
record Group(TokenSource tokens, EngineAdapter engine, int blockSize) {
    private static final TokenSource NO_TOKENS = new TokenSource.Missing();

    static Group of(Worker worker, Mode mode) {
        WorkerProfile profile = worker.profile();
        return mode == Mode.TEXT
                ? new Group(NO_TOKENS, profile.engine(), 0)
                : new Group(profile.tokens(), profile.engine(), worker.blockSize());
    }
}
