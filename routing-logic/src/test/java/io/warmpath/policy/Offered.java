package io.warmpath.policy;

import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Builds a candidate: idle and cold for a prompt of 160 tokens, until told otherwise. */
final class Offered {
    int prompt = 160;
    int gpu;
    int host;
    int disk;
    int running;
    int sharers;
    boolean byEvents = true;
    double queued;
    int requests;
    double active;
    double speed = 10_000;
    long placements;
    long lastPlacement;
    long capacity = 1 << 20;
    long indexed;

    double recent;
    double depthCost;

    static WorkerCandidate worker(Consumer<Offered> changes) {
        Offered w = new Offered();
        changes.accept(w);
        return new WorkerCandidate(
                "worker:8000",
                new WorkerCandidate.Match(
                        w.prompt,
                        w.gpu,
                        w.host,
                        w.disk,
                        w.prompt - w.gpu - 0.75 * w.host - 0.25 * w.disk,
                        w.running,
                        w.sharers,
                        w.byEvents),
                new WorkerCandidate.Load(
                        w.queued,
                        w.queued / w.speed,
                        new PrefillSpeed(1 / w.speed, w.depthCost / w.speed),
                        w.requests,
                        w.active,
                        w.placements,
                        w.lastPlacement),
                new WorkerCandidate.Cache(16, w.capacity, w.indexed, w.recent));
    }

    static WorkerCandidate idle() {
        return worker(w -> {});
    }

    /** How often each candidate wins, of 4,000 choices. */
    static int[] wins(PolicySettings settings, WorkerCandidate... candidates) {
        SplittableRandom random = new SplittableRandom(1);
        int[] wins = new int[candidates.length];
        for (int i = 0; i < 4000; i++) {
            wins[RoutingPolicy.of(settings).choose(List.of(candidates), random)]++;
        }
        return wins;
    }

    /** The positions that ever win. */
    static int[] winners(PolicyName name, WorkerCandidate... candidates) {
        int[] wins = wins(PolicySettings.defaultsOf(name), candidates);
        return IntStream.range(0, wins.length).filter(i -> wins[i] > 0).toArray();
    }
}
