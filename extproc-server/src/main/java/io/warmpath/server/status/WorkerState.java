package io.warmpath.server.status;

import io.warmpath.fleet.Health;
import io.warmpath.fleet.Worker;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.events.EventStream;

/** One word for how a worker is, worst first. */
enum WorkerState {
    DOWN(
            "down",
            "It refuses connections, is asleep, or fails its health check.",
            "Look at the pod and the engine's log. It is used again as soon as its health check passes."),
    SILENT(
            "silent",
            "It has not answered a health check for 6 s.",
            "Check the network from Warmpath to the worker, and whether the engine hangs."),
    EJECTED(
            "ejected",
            "Its requests kept failing or stalling, so it gets none for a while.",
            "Read the engine's log, and restart the engine if the errors go on. Warmpath tries it again by itself."),
    FAILING(
            "failing requests",
            "Several of its last requests failed, though its health check passes.",
            "Read the engine's log, and restart the engine if the errors go on."),
    NO_MODEL(
            "listing no model",
            "It answers, but its list of models cannot be read.",
            "Check /v1/models on the worker, and WARMPATH_WORKER_API_KEY if it wants a key."),
    DISAGREEING(
            "failing the self-check",
            "Its tokens or hits differ from those predicted, so it is routed on weaker evidence.",
            "Run 'warmpath check --live', which names the difference."),
    EVENTS_LOST(
            "without its KV events",
            "It published KV events, and they no longer reach Warmpath.",
            "Check the engine's event port with 'warmpath check'."),
    DRAINING("draining", "Its pod is stopping or not ready, so it gets no new requests.", ""),
    HEALTHY("healthy", "It passes its health check, and its requests go well.", "");

    /** Two failures among the last few requests. */
    private static final double FAILING_RATE = 0.12;

    final String label;
    final String meaning;

    /** Empty if nothing is wrong. */
    final String fix;

    WorkerState(String label, String meaning, String fix) {
        this.label = label;
        this.meaning = meaning;
        this.fix = fix;
    }

    static WorkerState of(FleetMonitor.Watched watched, long nowNanos) {
        Worker worker = watched.worker();
        Health health = worker.health(nowNanos);
        if (worker.isDraining()) {
            return DRAINING;
        } else if (health != Health.HEALTHY) {
            return health.isDown() ? DOWN : SILENT;
        } else if (worker.outlierDetector().isEjected(nowNanos)) {
            return EJECTED;
        } else if (worker.outlierDetector().failureRate(nowNanos) > FAILING_RATE) {
            return FAILING;
        } else if (worker.profile().models().isEmpty()) {
            return NO_MODEL;
        } else if (worker.failsSelfCheck()) {
            return DISAGREEING;
        }
        EventStream events = watched.events();
        return events != null
                        && events.stats().events.get() > 0
                        && !worker.profile().eventsConnected()
                ? EVENTS_LOST
                : HEALTHY;
    }

    boolean failsRequests() {
        return compareTo(NO_MODEL) <= 0;
    }
}
