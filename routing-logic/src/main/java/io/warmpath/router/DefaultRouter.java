package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.ManagedRouter;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.api.WorkerHandle;
import io.warmpath.api.WorkerSpec;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ReportedWorker;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.flowcontrol.ScaleFromZeroQueue;
import io.warmpath.flowcontrol.SessionQueue;
import io.warmpath.hashing.BytesPerTokenEstimator;
import io.warmpath.hashing.PromptHasher;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.reservation.PeerReservations;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.reservation.Reservations;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.selfcheck.SelfCheck;
import io.warmpath.sessions.SessionStats;
import io.warmpath.sessions.SessionTracker;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.SystemTime;
import io.warmpath.time.TimeSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** The one {@link Router}: it builds the {@link RequestPipeline} and its collaborators, and holds the settings in force. */
public final class DefaultRouter implements ManagedRouter {
    private final Map<String, TokenSource> tokenizers;
    private final Runnable stopOwnTimer;
    private final Fleet fleet;
    private final FlowController flowControl;
    private final ScaleFromZeroQueue scaleFromZero;
    private final SessionTracker sessions;
    private final SessionQueue sessionQueue;
    private final SelfCheck selfCheck;
    private final PeerReservations peers;
    private final ReservationListener listener;
    private final RequestPipeline pipeline;
    private volatile RoutingConfig config;

    DefaultRouter(RouterBuilder built) {
        config = RoutingConfig.of(built.settings);
        tokenizers = Map.copyOf(built.tokenizers);
        SystemTime ownTime = new SystemTime(Executors.defaultThreadFactory()); // it starts no thread until it is used
        stopOwnTimer = ownTime::close;
        TimeSource time = Objects.requireNonNullElse(built.time, ownTime);
        ReadingExecutor executor = built.executor;
        BytesPerTokenEstimator bytesPerToken = new BytesPerTokenEstimator();
        WorkerPicker picker = new WorkerPicker(
                Objects.requireNonNullElseGet(built.tieBreaks, SplittableRandom::new), time, built.memory);
        fleet = new Fleet(built.hashSeeds, time::nanoTime, built.memory);
        ResponseOwners responseOwners = new ResponseOwners(fleet, built.responseProbe, built.memory.ids());
        AdmissionSettings admission = built.settings.admission();
        AtomicLong queuedBytes = new AtomicLong();
        flowControl = new FlowController(admission, time, built.meters, queuedBytes);
        sessions = new SessionTracker(fleet, time, built.memory, built.warnings);
        sessions.setAdmitting(admission.admitsSessions());
        sessionQueue = new SessionQueue(admission, time, built.sessionMeters, queuedBytes);
        scaleFromZero = new ScaleFromZeroQueue(fleet, built.settings, time, built.meters);
        selfCheck = new SelfCheck(time, task -> executor.execute(Integer.MAX_VALUE, task), built.workerTokenizer);
        peers = new PeerReservations(
                fleet, picker, responseOwners, sessions, sessionQueue.queues, flowControl, built.listener, time);
        listener = built.listener;
        shareQueues(admission);
        pipeline = new RequestPipeline(
                fleet,
                executor,
                built.conversations,
                responseOwners,
                scaleFromZero,
                new PromptHasher(fleet.hasher(), built.workerTokenizer, bytesPerToken, time),
                new AdmissionStages(fleet, sessions, sessionQueue, flowControl, picker, listener, time),
                new PlacementStages(
                        fleet,
                        picker,
                        new Reservations(
                                fleet, picker, flowControl, responseOwners, bytesPerToken, built.listener, time),
                        sessions,
                        selfCheck,
                        time),
                time);
    }

    private void shareQueues(AdmissionSettings admission) {
        if (listener.hasReplicas()) {
            sessionQueue.queues.shareWith(
                    admission.admitsSessions()
                            ? report -> listener.share(new ReplicaEvent.Waiting(true, report))
                            : null);
            flowControl.shareWith(
                    admission.fleetWide() ? report -> listener.share(new ReplicaEvent.Waiting(false, report)) : null);
        }
    }

    /** Every decision is a {@link RoutingDecision}. */
    @Override
    public CompletableFuture<Decision> submit(RouteRequest request) {
        return submit(request, AdmissionHints.NONE);
    }

    public CompletableFuture<Decision> submit(RouteRequest request, AdmissionHints hints) {
        return pipeline.submit(request, hints, config, false);
    }

    /** The decision that a request would get if it did not queue, with every worker's score and no reservation. */
    public RoutingDecision explain(RouteRequest request) {
        return (RoutingDecision)
                pipeline.submit(request, AdmissionHints.NONE, config, true).join();
    }

    @Override
    public WorkerHandle addWorker(WorkerSpec worker) {
        return new ReportedWorker(fleet, worker, tokenizers.getOrDefault(worker.model(), new TokenSource.Given()));
    }

    /** Applies to requests from now on. Reservations, queued requests, indexes and sessions are kept. */
    public synchronized void reconfigure(RoutingSettings settings) {
        flowControl.reconfigure(settings.admission());
        sessions.setAdmitting(settings.admission().admitsSessions());
        sessionQueue.reconfigure(settings.admission());
        shareQueues(settings.admission());
        scaleFromZero.reconfigure(settings);
        config = RoutingConfig.of(settings);
    }

    /** For callers that poll their workers, and so know more of them than a {@link WorkerHandle} takes. */
    public Fleet fleet() {
        return fleet;
    }

    /** Whether one of its workers is known to keep this response of {@code /v1/responses}. */
    public boolean keepsResponse(String id) {
        return pipeline.responseOwners().ownerOf(id) != null;
    }

    public SelfCheck selfCheck() {
        return selfCheck;
    }

    public List<SessionStats> sessionStats() {
        return sessions.stats();
    }

    public PeerReservations peers() {
        return peers;
    }

    /** For each base model that is served, declared or waited for. */
    public List<ModelDemand> demand() {
        Set<String> declared = config.settings().steering().waitByModel().keySet();
        Map<String, Long> waiting = new HashMap<>();
        queues().forEach(queue -> queue.waiting().forEach((model, count) -> waiting.merge(model, count, Long::sum)));
        Map<String, Long> running = new HashMap<>();
        for (Worker worker : fleet.anyModel().workers()) {
            List<String> names = worker.profile().models();
            names.stream()
                    .filter(declared::contains)
                    .findFirst()
                    .or(() -> names.stream().findFirst())
                    .ifPresent(
                            model -> running.merge(model, (long) worker.load().ownRequests(), Long::sum));
        }
        return Stream.of(declared, running.keySet(), waiting.keySet())
                .flatMap(Set::stream)
                .distinct()
                .map(model -> new ModelDemand(
                        model,
                        running.getOrDefault(model, 0L),
                        waiting.getOrDefault(model, 0L),
                        scaleFromZero.refusedLately(model)))
                .toList();
    }

    public boolean hasQueuedRequests() {
        return queues().anyMatch(queue -> !queue.waiting().isEmpty());
    }

    private Stream<FlowController> queues() {
        return Stream.of(flowControl, sessionQueue.queues, scaleFromZero.queues);
    }

    /** Rejects the requests that wait, and from now on those that would. Those that wait for room go on instead. */
    public void stopQueueing() {
        queues().forEach(FlowController::stop);
    }

    @Override
    public void close() {
        stopQueueing();
        stopOwnTimer.run();
    }
}
