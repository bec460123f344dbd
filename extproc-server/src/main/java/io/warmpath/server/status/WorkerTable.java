package io.warmpath.server.status;

import io.warmpath.fleet.EngineHits;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.observe.WorkerStats;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The page's workers, worst first. */
final class WorkerTable {
    private static final int SHOWN = 50;

    private WorkerTable() {}

    /** @param search narrows the table if it matches any worker */
    static Html of(Status status, String search) {
        List<Status.Member> matching = status.workers().stream()
                .filter(member -> matches(member, search))
                .toList();
        List<Status.Member> listed = matching.isEmpty() ? status.workers() : matching;
        if (listed.isEmpty()) {
            return Html.element("p", "None.");
        }
        boolean namesPools = status.server().pools().all().size() > 1;
        Html table = Html.table(
                "Workers",
                List.of(
                        "Worker",
                        "State",
                        "Models",
                        "#Running",
                        "#Ended",
                        "#Failed",
                        "#First token",
                        "#Per token",
                        "#Cached",
                        "#Prefill/s",
                        "#KV in use",
                        "Mode"),
                listed.stream()
                        .limit(SHOWN)
                        .map(member -> row(member, status.server().observer(), namesPools))
                        .toList());
        int shown = Math.min(SHOWN, listed.size());
        return Html.all(Stream.of(
                table,
                shown == status.workers().size()
                        ? ""
                        : Html.element(
                                "p class='quiet'",
                                "%d of %s, worst first. Search by address, pod, pool, model or state for others."
                                        .formatted(
                                                shown,
                                                Words.count(status.workers().size(), "worker")))));
    }

    static boolean isSearchedFor(Status status, String search) {
        return status.workers().stream().anyMatch(member -> matches(member, search));
    }

    private static boolean matches(Status.Member member, String search) {
        return member.name().contains(search)
                || member.pool().equals(search)
                || member.state().label.equalsIgnoreCase(search)
                || member.watched().worker().profile().models().contains(search);
    }

    private static List<Object> row(Status.Member member, Observer observer, boolean namesPool) {
        Worker worker = member.watched().worker();
        WorkerStats stats = observer.statsOf(worker);
        WorkerCandidate.Load load = worker.load().snapshot(System.nanoTime());
        EngineHits.Totals hits = worker.engineHits().totals();
        WorkerState state = member.state();
        int adapters = worker.profile().adapters().size();
        return List.of(
                Html.search(worker.id().address(), member.name() + (worker.role() == Role.PREFILL ? ", prefill" : "")),
                state.fix.isEmpty()
                        ? state.label
                        : Html.element(
                                state.failsRequests() ? "span class='bad'" : "span class='warning'", state.label),
                (namesPool ? member.pool() + ": " : "")
                        + String.join(", ", worker.profile().models())
                        + (adapters == 0 ? "" : " + " + adapters + " LoRA"),
                Words.number(load.requests()),
                Words.number((double) stats.requests()),
                Words.number((double) Arrays.stream(OutlierDetector.Failure.values())
                        .mapToLong(worker.outlierDetector()::failures)
                        .sum()),
                Words.duration(member.firstTokenSeconds()),
                Words.duration(stats.perToken.recent()),
                Words.percent((double) hits.cachedTokens() / (double) hits.promptTokens()),
                Words.number(worker.load().hasMeasuredSpeed() ? 1 / load.speed().secondsPerToken() : Double.NaN),
                Words.percent(load.activeTokens() / (double) worker.capacityTokens()),
                worker.mode().label());
    }
}
