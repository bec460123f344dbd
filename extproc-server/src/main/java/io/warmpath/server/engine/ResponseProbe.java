package io.warmpath.server.engine;

import io.warmpath.fleet.WorkerId;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.reservation.ResponseOwners;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Asks a worker for a stored response, to learn whether it keeps it. Thread-safe. */
public final class ResponseProbe implements ResponseOwners.Probe {
    private static final int MAX_CALLS = 512;
    private static final long PATIENCE_MILLIS = 400;

    /** A client chose the id, and it becomes part of a path. */
    private static final Pattern PLAIN_ID = Pattern.compile("[\\w-]{1,256}");

    private final EngineClient client;
    private final Semaphore calls = new Semaphore(MAX_CALLS);

    public ResponseProbe(EngineClient client) {
        this.client = client;
    }

    @Override
    public CompletableFuture<Boolean> keeps(WorkerId worker, String id) {
        if (!PLAIN_ID.matcher(id).matches() || !calls.tryAcquire()) {
            return CompletableFuture.completedFuture(false);
        }
        return client.get(worker.address(), RequestFormat.RESPONSES.path() + "/" + id)
                .orTimeout(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)
                .handle((answer, failure) -> {
                    calls.release();
                    return answer != null && answer.status() == 200;
                });
    }
}
