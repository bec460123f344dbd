package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.sessions.SessionStats;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Conversations on a {@link Bench} whose one worker has a cache of 100,000 tokens, and prefills that in 10 s. */
final class Agents {
    static final int CACHE_TOKENS = 100_000;
    static final int PROMPT_TOKENS = 20_000;
    static final Duration LONGEST_WAIT = Duration.ofMinutes(5);
    static final AdmissionSettings ADMITTING = AdmissionSettings.OFF.withSessionWait(LONGEST_WAIT);

    final Bench bench;
    final List<Duration> announcedWaits = new ArrayList<>();
    private int lastToken;

    Agents(AdmissionSettings settings) {
        bench = new Bench(RoutingSettings.of(PolicyName.WARMPATH, settings));
        bench.add(
                1,
                new WorkerProfile(
                        Engines.VLLM,
                        List.of("m"),
                        Set.of(),
                        new TokenSource.Given(),
                        Bench.BLOCK,
                        CACHE_TOKENS,
                        false));
    }

    final class Agent {
        int[] prompt = {};
        QueueHints hints = QueueHints.NONE;
        String name;
        CompletableFuture<Decision> decision;

        Agent grownBy(int tokens) {
            int length = prompt.length;
            prompt = Arrays.copyOf(prompt, length + tokens);
            Arrays.fill(prompt, length, prompt.length, ++lastToken);
            return this;
        }

        Agent send() {
            return sendTo(bench);
        }

        Agent sendTo(Bench replica) {
            grownBy(50);
            decision = replica.router.submit(
                    RouteRequest.ofTokens(prompt).queuedBy(hints, announcedWaits::add), new AdmissionHints(name, null));
            return this;
        }

        boolean waits() {
            return !decision.isDone();
        }

        Agent answer() {
            try (Placement placement = decision.getNow(null).placement()) {
                placement.responded(200);
            }
            return this;
        }
    }

    Agent agent() {
        return agent(PROMPT_TOKENS);
    }

    Agent agent(int tokens) {
        return new Agent().grownBy(tokens);
    }

    Agent agent(QueueHints hints) {
        Agent agent = agent();
        agent.hints = hints;
        return agent;
    }

    void pass(double seconds) {
        for (int i = 0; i < Math.round(seconds * 10); i++) {
            bench.pass(Duration.ofMillis(100));
        }
    }

    /** Eight conversations take turns in a cache that holds five, for a round of 0.8 s. */
    List<Agent> overflow(int rounds) {
        List<Agent> all = Stream.generate(this::agent).limit(8).toList();
        for (int round = 0; round < rounds; round++) {
            for (Agent agent : all) {
                if (agent.send().waits()) {
                    agent.decision.cancel(false);
                    return all;
                }
                agent.answer();
                pass(0.1);
            }
        }
        return all;
    }

    /** Makes the worker thrash until a request is held, lets those conversations end, and fills the cache with four that run. */
    List<Agent> crowd() {
        overflow(10);
        pass(2);
        List<Agent> running = Stream.generate(() -> agent().send()).limit(4).toList();
        assertThat(running).noneMatch(Agent::waits);
        announcedWaits.clear();
        return running;
    }

    SessionStats stats() {
        return bench.router.sessionStats().get(0);
    }
}
