package io.warmpath.reservation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.index.LruMap;
import io.warmpath.prompt.render.RequestFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Which worker keeps each response of {@code /v1/responses}. Thread-safe. */
public final class ResponseOwners {
    private static final String PATH = RequestFormat.RESPONSES.path() + "/";

    /** A client chooses the id, so one request must not cause calls without limit. */
    private static final int MOST_WORKERS_ASKED = 128;

    /** Asks a worker whether it keeps a response. */
    public interface Probe {
        Probe NONE = (worker, id) -> CompletableFuture.completedFuture(false);

        /** Completes within a fraction of a second, with false if the worker does not say. */
        CompletableFuture<Boolean> keeps(WorkerId worker, String id);
    }

    private final Fleet fleet;
    private final Probe probe;

    @GuardedBy("this")
    private final Map<String, WorkerId> owners;

    public ResponseOwners(Fleet fleet, Probe probe, int maxResponses) {
        this.fleet = fleet;
        this.probe = probe;
        this.owners = new LruMap<>(maxResponses);
    }

    synchronized void put(String id, WorkerId owner) {
        owners.put(id, owner);
    }

    public synchronized @Nullable Worker ownerOf(String id) {
        WorkerId owner = owners.get(id);
        return owner == null ? null : fleet.find(owner);
    }

    /** Asks these workers for a response that we have no record of, as after a restart. Done when one has it, or none. */
    @SuppressWarnings("FutureReturnValueIgnored") // probes do not fail
    public CompletableFuture<?> search(String id, List<Worker> workers) {
        CompletableFuture<Boolean> found = new CompletableFuture<>();
        CompletableFuture<?>[] answers = workers.stream()
                .limit(MOST_WORKERS_ASKED)
                .map(worker -> probe.keeps(worker.id(), id).thenAccept(keeps -> {
                    if (keeps) {
                        put(id, worker.id());
                        found.complete(true);
                    }
                }))
                .toArray(CompletableFuture[]::new);
        CompletableFuture.allOf(answers).whenComplete((all, failure) -> found.complete(false));
        return found;
    }

    /** The id in {@code /v1/responses/ID} or {@code /v1/responses/ID/cancel}; null for other paths. */
    public static @Nullable String idIn(String path) {
        if (!path.startsWith(PATH)) {
            return null;
        }
        int end = path.indexOf('/', PATH.length());
        return path.substring(PATH.length(), end < 0 ? path.length() : end);
    }
}
