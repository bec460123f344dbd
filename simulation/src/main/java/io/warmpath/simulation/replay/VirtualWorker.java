package io.warmpath.simulation.replay;

import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.simulation.engine.CacheEvent;
import io.warmpath.simulation.engine.EngineModel;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.EngineStats;
import io.warmpath.simulation.engine.Sequence;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** An engine in virtual time, and all that a router hears from one: late events, and a poll each second. */
final class VirtualWorker {
    private static final long EVENT_DELAY_NANOS = Duration.ofMillis(10).toNanos();
    private static final long POLL_NANOS = Duration.ofSeconds(1).toNanos();
    private static final String MODEL = "replay";

    private final Agenda agenda;
    private final Fleet fleet;
    private final Worker known;
    private final EngineModel engine;
    private final WorkerProfile profile;
    private final Runnable finishPass = this::finishPass;
    private boolean busy;

    /** Joins the fleet. */
    VirtualWorker(String address, EngineSpec spec, Agenda agenda, Fleet fleet, RandomGenerator random) {
        this.agenda = agenda;
        this.fleet = fleet;
        this.known = fleet.add(WorkerId.of(address));
        this.engine = new EngineModel(spec, random.nextLong());
        this.profile = new WorkerProfile(
                Engines.VLLM,
                List.of(MODEL),
                Set.of(),
                new TokenSource.Given(),
                spec.blockSize(),
                spec.contextTokens(),
                true);
        poll(random.nextLong(POLL_NANOS));
    }

    private void poll(long nextInNanos) {
        long now = agenda.nanoTime();
        EngineStats stats = engine.stats();
        fleet.describe(known, profile, now);
        known.reportHealth(Health.HEALTHY, now);
        known.load().scraped(stats.running() + stats.waiting(), known.load().endedRequests(), now);
        known.load().scrapedPinned(stats.kvUsage() * profile.capacityTokens(), now);
        agenda.after(nextInNanos, () -> poll(POLL_NANOS));
    }

    void submit(Sequence sequence) {
        engine.submit(sequence);
        if (!busy) {
            startPass();
        }
    }

    private void startPass() {
        busy = engine.hasWork();
        if (busy) {
            agenda.after(engine.startPass(), finishPass);
        }
    }

    private void finishPass() {
        List<CacheEvent> events = engine.finishPass();
        if (!events.isEmpty()) {
            agenda.after(EVENT_DELAY_NANOS, () -> events.forEach(event -> event.applyTo(known.blocks())));
        }
        startPass();
    }
}
