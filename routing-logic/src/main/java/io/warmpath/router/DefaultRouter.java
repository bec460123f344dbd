package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.QueueMeter;
import io.warmpath.api.Decision;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** The {@link Router} over a {@link Fleet}. */
public final class DefaultRouter implements Router {
    private final QueueMeter.Source meters;
    private final PeerReservations mirrors;

    /** The current queues, and those of earlier settings in which requests still waited at the last change. */
    private final Set<Admission> queues = new CopyOnWriteArraySet<>();

    private volatile RouterParts parts;

    /** Creates a router that nobody watches, and that reads each request from its start. */
    public DefaultRouter(
            Fleet fleet,
            RoutingSettings settings,
            TimeSource scheduler,
            Executor heavyWork,
            WorkerTokenizer workerTokenizer,
            QueueMeter.Source meters,
            RandomGenerator random) {
        this(
                fleet,
                settings,
                scheduler,
                heavyWork,
                workerTokenizer,
                meters,
                RouterListener.NONE,
                RecentConversations.none(),
                random);
    }

    /**
     * Creates a router.
     *
     * @param heavyWork parses and tokenizes; it may reject a task, whose request is then placed by load
     * @param random breaks ties; it need not be thread-safe
     */
    public DefaultRouter(
            Fleet fleet,
            RoutingSettings settings,
            TimeSource scheduler,
            Executor heavyWork,
            WorkerTokenizer workerTokenizer,
            QueueMeter.Source meters,
            RouterListener watcher,
            RecentConversations conversations,
            RandomGenerator random) {
        this.meters = meters;
        this.parts = new RouterParts(
                fleet,
                new Rosters(),
                settings,
                new Policies(settings),
                new Placer(random, scheduler, watcher),
                new Admission(settings.admission(), scheduler, meters),
                new Vacancies(settings, scheduler, meters),
                scheduler,
                heavyWork,
                workerTokenizer,
                new SelfCheck(settings.selfCheck(), scheduler, heavyWork, workerTokenizer),
                new StoredResponses(),
                new TextDensity(),
                conversations,
                watcher);
        this.mirrors = new PeerReservations(fleet, parts.placer(), parts.responses(), scheduler);
        queues.addAll(List.of(parts.admission(), parts.vacancies().queues()));
    }

    @Override
    public CompletableFuture<Decision> submit(RouteRequest request) {
        return widened(route(request));
    }

    @SuppressWarnings("unchecked") // a derived future would not pass a cancellation back
    private static CompletableFuture<Decision> widened(CompletableFuture<? extends Decision> decision) {
        return (CompletableFuture<Decision>) decision;
    }

    /** Routes a streamed request as if its body had just been tokenized. */
    public CompletableFuture<Decision> submit(KnownPrompt prompt) {
        RouteRequest request = RouteRequest.unread("", Reason.NO_BODY)
                .inSession(prompt.session())
                .queuedBy(prompt.hints(), longest -> {});
        return widened(new Submission(parts, request, false).startKnown(prompt.tokens()));
    }

    /** As {@link #submit(RouteRequest)}, with the details that are not part of the API. */
    public CompletableFuture<RoutingDecision> route(RouteRequest request) {
        return new Submission(parts, request, false).start();
    }

    /** The decision that a request would get if it did not queue, with every worker's standing and no reservation. */
    public CompletableFuture<RoutingDecision> explain(RouteRequest request) {
        return new Submission(parts, request, true).start();
    }

    /** Applies to requests from now on. Reservations, indexes and sessions are kept. */
    public synchronized void reconfigure(RoutingSettings settings) {
        RouterParts before = parts;
        parts = before.with(settings, meters);
        queues.removeIf(queue -> queue.waiting().isEmpty());
        queues.addAll(List.of(
                before.admission(),
                before.vacancies().queues(),
                parts.admission(),
                parts.vacancies().queues()));
    }

    public PeerReservations mirrors() {
        return mirrors;
    }

    /** For each base model that is served, declared or waited for. */
    public List<ModelDemand> demand() {
        RouterParts now = parts;
        Map<String, Long> waiting = new HashMap<>();
        queues.forEach(queue -> queue.waiting().forEach((model, count) -> waiting.merge(model, count, Long::sum)));
        Map<String, Long> running = new HashMap<>();
        for (Worker worker : now.fleet().everyone().workers()) {
            List<String> names = worker.profile().models();
            names.stream()
                    .filter(now.settings().steering().waitByModel()::containsKey)
                    .findFirst()
                    .or(() -> names.stream().findFirst())
                    .ifPresent(
                            model -> running.merge(model, (long) worker.load().ownRequests(), Long::sum));
        }
        return Stream.of(now.settings().steering().waitByModel().keySet(), running.keySet(), waiting.keySet())
                .flatMap(Set::stream)
                .distinct()
                .map(model -> new ModelDemand(
                        model,
                        running.getOrDefault(model, 0L),
                        waiting.getOrDefault(model, 0L),
                        now.vacancies().refusedLately(model)))
                .toList();
    }

    public boolean hasWaiters() {
        return queues.stream().anyMatch(queue -> !queue.waiting().isEmpty());
    }

    /** Rejects the requests that wait, and from now on those that would. */
    public void stopQueueing() {
        queues.forEach(Admission::stop);
    }
}
