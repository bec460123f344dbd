package io.warmpath.simulation.replay;

import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.simulation.engine.CacheEvent;
import io.warmpath.simulation.engine.EngineModel;
import io.warmpath.simulation.engine.EngineStats;
import io.warmpath.simulation.engine.Sequence;
import io.warmpath.simulation.trace.TraceRequest;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** An engine in virtual time, and all that a router hears from one: late events, and a poll each second. */
final class VirtualWorker {
    private static final long EVENT_DELAY_NANOS = Duration.ofMillis(10).toNanos();
    private static final long POLL_NANOS = Duration.ofSeconds(1).toNanos();
    private static final String MODEL = "replay";

    /** The other end of a request. */
    interface Client {
        void onToken(Sequence sequence);

        /** The worker crashed before the last token. */
        void onBroken();
    }

    private final WorkerSpec spec;
    private final Agenda agenda;
    private final Fleet fleet;
    private final RandomGenerator random;
    private final Worker known;
    private final WorkerProfile profile;
    private final Runnable finishPass = this::finishPass;
    private final Set<Client> clients = new LinkedHashSet<>();
    private EngineModel engine;
    private long earlierPreemptions;
    private boolean busy;
    private boolean down;

    /** Joins the fleet. */
    VirtualWorker(String address, WorkerSpec spec, Agenda agenda, Fleet fleet, RandomGenerator random) {
        this.spec = spec;
        this.agenda = agenda;
        this.fleet = fleet;
        this.random = random;
        this.known = fleet.add(WorkerId.of(address), spec.role());
        this.engine = new EngineModel(spec.engine(), random.nextLong());
        this.profile = new WorkerProfile(
                Engines.VLLM,
                List.of(MODEL),
                Set.of(),
                new TokenSource.Given(),
                spec.engine().blockSize(),
                spec.engine().contextTokens(),
                true);
        poll(random.nextLong(POLL_NANOS));
        Duration crashesAt = spec.faults().crashesAt();
        if (crashesAt != null) {
            agenda.at(crashesAt.toNanos(), this::crash);
        }
    }

    private void poll(long nextInNanos) {
        long now = agenda.nanoTime();
        known.reportHealth(down ? Health.FAILING : Health.HEALTHY, now);
        if (!down) {
            EngineStats stats = engine.stats();
            fleet.describe(known, profile, now);
            known.load().scraped(stats.running() + stats.waiting(), known.load().endedRequests(), now);
            known.batchLimit()
                    .scraped(
                            stats.running(),
                            stats.waiting(),
                            stats.kvUsage(),
                            known.load().snapshot(now));
            known.load().scrapedPinned(stats.kvUsage() * profile.capacityTokens(), now);
        }
        agenda.after(nextInNanos, () -> poll(POLL_NANOS));
    }

    private void crash() {
        down = true;
        earlierPreemptions += engine.preemptions();
        engine = new EngineModel(spec.engine(), random.nextLong());
        List<Client> broken = List.copyOf(clients);
        clients.clear();
        broken.forEach(Client::onBroken);
        agenda.after(spec.faults().downFor().toNanos(), () -> {
            down = false;
            known.restarted();
            known.blocks().clear();
        });
    }

    boolean refusesConnections() {
        return down;
    }

    /** Decides, for one request, whether it gets a 500. */
    boolean answersWithError() {
        return spec.faults().errorShare() > 0
                && random.nextDouble() < spec.faults().errorShare();
    }

    long preemptions() {
        return earlierPreemptions + engine.preemptions();
    }

    /** A prefill worker stops at the first token. */
    void submit(TraceRequest request, boolean handedOver, Client client) {
        clients.add(client);
        int outputTokens = spec.role() == Role.PREFILL ? 1 : request.outputTokens();
        Sequence sequence =
                new Sequence(new TraceTokens(request), request.prompt().tokens(), outputTokens, null, running -> {
                    if (running.finished()) {
                        clients.remove(client);
                    }
                    client.onToken(running);
                });
        engine.submit(handedOver ? sequence.handedOver(spec.link()) : sequence);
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
