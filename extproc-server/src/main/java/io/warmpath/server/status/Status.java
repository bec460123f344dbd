package io.warmpath.server.status;

import static java.util.stream.Collectors.groupingBy;

import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.observe.GatewayWatch;
import io.warmpath.server.observe.HitHistory.Hits;
import io.warmpath.server.observe.RequestRecord;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.replicas.ReplicaLink;
import io.warmpath.sessions.SessionStats;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How this replica is doing at one moment: what the page leads with, and what {@code explain --status} prints. */
record Status(
        ServerState server, Instant time, List<Member> workers, List<RequestRecord> requests, List<Problem> problems) {
    /** With fewer, two shares can differ by chance. */
    private static final int TOKENS_TO_COMPARE = 1_000_000;

    private static final double NOTABLE_SHORTFALL = 0.2;

    /** One worker of one pool. */
    record Member(String pool, FleetMonitor.Watched watched, WorkerState state, double firstTokenSeconds) {
        /** In doublings of the time to first token, so that like workers do not swap places at every update. */
        int slowness() {
            return Double.isNaN(firstTokenSeconds) ? 0 : Math.getExponent(Math.max(1, firstTokenSeconds * 10));
        }

        String name() {
            return watched.worker().id() + (watched.pod().isEmpty() ? "" : " (" + watched.pod() + ")");
        }
    }

    static Status of(ServerState server) {
        Instant now = Instant.now();
        long nowNanos = System.nanoTime();
        List<Member> workers = server.pools().all().stream()
                .flatMap(pool -> pool.monitor().watched().stream()
                        .map(watched -> new Member(
                                pool.name(),
                                watched,
                                WorkerState.of(watched, nowNanos),
                                server.observer()
                                        .statsOf(watched.worker())
                                        .firstToken
                                        .recent())))
                .sorted(Comparator.comparing(Member::state).thenComparingInt(member -> -member.slowness()))
                .toList();
        List<RequestRecord> requests = server.observer().recent().newestFirst();
        List<Problem> problems = Stream.of(
                        ofServer(server),
                        ofWorkers(workers),
                        RequestProblems.of(requests, now),
                        ofPools(server),
                        ofGateway(server, now))
                .flatMap(List::stream)
                .sorted(Comparator.comparing(problem -> !problem.isUrgent()))
                .toList();
        return new Status(server, now, workers, requests, problems);
    }

    String verdict() {
        ServerState.Phase phase = server.phase().get();
        if (phase != ServerState.Phase.SERVING) {
            return phase == ServerState.Phase.STARTING
                    ? "Starting: this replica is learning its workers, and is not ready yet."
                    : "Draining: this replica is finishing its requests, and will then stop.";
        } else if (!problems.isEmpty()) {
            return Words.count(problems.size(), "problem") + (problems.size() == 1 ? " needs" : " need")
                    + " attention.";
        } else if (requests.isEmpty()) {
            return "Ready, but no request has come yet.";
        }
        return server.isShadow() ? "No problems. In shadow mode, the gateway chooses the workers." : "No problems.";
    }

    private static List<Problem> ofServer(ServerState server) {
        List<Problem> problems = new ArrayList<>();
        String refusal = server.refusedConfig().get();
        if (refusal != null) {
            problems.add(new Problem(
                    true,
                    "The changed configuration was refused: " + refusal,
                    "Correct the file. The old configuration is in force, and the next start would fail."));
        }
        ReplicaLink replicas = server.replicas();
        if (replicas != null && !replicas.isConnected()) {
            problems.add(new Problem(
                    false,
                    "Valkey does not answer, so this replica routes without the others.",
                    "Check Valkey and the address under 'replicas'."));
        }
        String lost = server.recorder() == null ? null : server.recorder().problem();
        if (lost != null) {
            problems.add(new Problem(
                    false,
                    "The recording is losing requests: " + lost + ".",
                    "Free some disk space, or lower observe.record.conversation_share. Requests are still served."));
        }
        return problems;
    }

    private static List<Problem> ofWorkers(List<Member> workers) {
        Map<WorkerState, List<String>> byState = workers.stream()
                .filter(worker -> !worker.state().fix.isEmpty())
                .collect(
                        groupingBy(Member::state, TreeMap::new, Collectors.mapping(Member::name, Collectors.toList())));
        List<Problem> problems = new ArrayList<>();
        byState.forEach((state, names) -> problems.add(new Problem(
                state.failsRequests(),
                "%s of %s %s %s: %s. %s"
                        .formatted(
                                Words.number(names.size()),
                                Words.count(workers.size(), "worker"),
                                names.size() == 1 ? "is" : "are",
                                state.label,
                                Words.names(names),
                                names.size() == 1 ? state.meaning : "")
                        .strip(),
                state.fix)));
        return problems;
    }

    private static List<Problem> ofPools(ServerState server) {
        List<Problem> problems = new ArrayList<>();
        for (WorkerPool pool : server.pools().all()) {
            if (pool.monitor().members().isEmpty()) {
                problems.add(new Problem(
                        false,
                        "Pool " + pool.name()
                                + (pool.isDiscovered() ? " has no workers." : " is waiting for discovery."),
                        "Unless it is scaled to zero, check its selector or DNS name. The log has any error."));
            }
            pool.router().sessionStats().stream()
                    .filter(SessionStats::thrashing)
                    .forEach(stats -> problems.add(new Problem(
                            false,
                            "The conversations of " + stats.model()
                                    + " do not fit the caches, so evicted turns are computed again.",
                            server.config().get().routing().admission().admitsSessions()
                                    ? "Add workers."
                                    : "Add workers, or use --admit-sessions.")));
        }
        return problems;
    }

    private static List<Problem> ofGateway(ServerState server, Instant now) {
        List<Problem> problems = new ArrayList<>();
        GatewayWatch gateway = server.observer().gateway();
        if (gateway.isDisobeyed()) {
            problems.add(new Problem(
                    false,
                    "The gateway sends many requests to other workers than Warmpath names.",
                    "Run 'warmpath check --gateway URL', which tells the likely cause."));
        }
        if (gateway.hidesWhoAnswered()) {
            problems.add(new Problem(
                    false,
                    "The gateway does not say which worker answered.",
                    "Give the filter 'response_attributes: [upstream.address]', as 'warmpath attach' does."));
        }
        if (gateway.sendsUnknownPaths()) {
            problems.add(new Problem(
                    false,
                    "Most requests have paths whose prompts Warmpath cannot read.",
                    "The log names one. If the route rewrites them, run 'warmpath attach' on it."));
        }
        Hits real = server.observer().gain().engines.total(now);
        Hits expected = server.observer().gain().expected.total(now);
        if (!server.isShadow()
                && Math.min(real.promptTokens(), expected.promptTokens()) > TOKENS_TO_COMPARE
                && expected.share() - real.share() > NOTABLE_SHORTFALL) {
            problems.add(
                    new Problem(
                            false,
                            "The engines count %s of prompt tokens as cached, where Warmpath expects %s."
                                    .formatted(Words.percent(real.share()), Words.percent(expected.share())),
                            "Turn on KV events with the flags that 'warmpath check' prints, and look for traffic that bypasses the gateway."));
        }
        return problems;
    }
}
