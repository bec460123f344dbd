package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.QueueMeter;
import io.warmpath.api.Decision;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Scheduler;
import io.warmpath.settings.RoutingSettings;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** The {@link Router} over a {@link Fleet}. */
public final class FleetRouter implements Router {
    private final RouterParts parts;

    /**
     * Creates a router.
     *
     * @param heavyWork parses and tokenizes; it may reject a task, whose request is then placed by load
     * @param random breaks ties; it need not be thread-safe
     */
    public FleetRouter(
            Fleet fleet,
            RoutingSettings settings,
            Scheduler scheduler,
            Executor heavyWork,
            WorkerTokenizer workerTokenizer,
            QueueMeter.Source meters,
            RandomGenerator random) {

        this.parts = new RouterParts(
                fleet,
                settings,
                new Placer(settings, random, scheduler),
                new Admission(settings.admission(), scheduler, meters),
                scheduler,
                heavyWork,
                workerTokenizer,
                new SelfCheck(settings.selfCheck(), scheduler, heavyWork, workerTokenizer),
                new StoredResponses(),
                new TextDensity());
    }

    @Override
    public CompletableFuture<Decision> submit(RouteRequest request) {
        return new Submission(parts, request).start();
    }

    /** Routes a streamed request as if its body had just been tokenized. */
    public CompletableFuture<Decision> submit(KnownPrompt prompt) {
        RouteRequest request = RouteRequest.unread("", Reason.NO_BODY)
                .inSession(prompt.session())
                .queuedBy(prompt.hints(), longest -> {});
        return new Submission(parts, request).startKnown(prompt.tokens());
    }

    /** Rejects the requests that wait, and from now on those that would. */
    public void stopQueueing() {
        parts.admission().stop();
    }
}
