package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;

/** A worker that could take a request, with the mode it was in when its ticket was made. */
record Offer(Worker worker, Mode mode, Overlap overlap) {
    PromptBlocks ticket() {
        return overlap.ticket();
    }

    int cachedTokens() {
        return overlap.cachedTokens(worker.slot(), mode);
    }
}
