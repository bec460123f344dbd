package io.warmpath.server.observe;

import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.router.ModelDemand;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.events.EventStats;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The read-only status page. It has no script, and loads nothing. */
public record StatusPage(Supplier<ServerConfig> config, Pools pools, Observer observer) {
    private static final int DECISIONS_SHOWN = 20;
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("HH:mm:ss").withZone(ZoneId.systemDefault());

    private static final String FRAME = """
            <!doctype html>
            <html lang="en"><head><meta charset="utf-8"><meta http-equiv="refresh" content="5">
            <meta name="viewport" content="width=device-width, initial-scale=1"><title>Warmpath</title>
            <style>
            :root { color-scheme: light dark; --line: #8884; --ours: #d9680f; --bad: #d13b3b; }
            body { font: 14px/1.45 system-ui, sans-serif; max-width: 1140px; margin: 20px auto; padding: 0 16px; }
            h1 { font-size: 22px; margin: 0; } h2 { font-size: 15px; margin: 22px 0 6px; }
            p { margin: 2px 0; opacity: .75; }
            .scroll { overflow-x: auto; }
            table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
            th, td { text-align: left; padding: 3px 14px 3px 0; border-bottom: 1px solid var(--line); white-space: nowrap;
              max-width: 26em; overflow: hidden; text-overflow: ellipsis; }
            .number { text-align: right; } .bad { color: var(--bad); font-weight: 600; }
            svg text { font-size: 12px; fill: currentColor; } svg path { fill: none; stroke-linecap: round; stroke-linejoin: round; }
            .grid { stroke: var(--line); } .ours { stroke: var(--ours); stroke-width: 3; } .gateway { stroke: #888; stroke-width: 3; }
            </style></head>
            """;

    Answer render() {
        Instant now = Instant.now();
        boolean shadow = config.get().routing().steering().shadow();
        Html body = Html.element(
                "body",
                Html.element("h1", "Warmpath"),
                Html.element(
                        "p",
                        "This replica, at " + TIME.format(now) + "."
                                + (shadow ? " Shadow mode: the gateway chooses, and Warmpath only compares." : "")),
                Html.element("h2", "Prompt tokens expected to hit the cache"),
                shadow
                        ? Html.element(
                                "p", "Orange: on the workers that Warmpath would choose. Grey: on the gateway's.")
                        : "",
                HitChart.of(observer.hits.shares(now), observer.gatewayHits.shares(now)),
                Html.all(pools.all().stream().map(StatusPage::pool)),
                Html.element("h2", "Recent decisions"),
                decisions(observer.recent.latest(DECISIONS_SHOWN)));
        return new Answer(200, "text/html; charset=utf-8", FRAME + body.markup() + "</html>\n");
    }

    private static Html pool(WorkerPool pool) {
        List<FleetMonitor.Watched> workers = pool.monitor().watched();
        long waiting =
                pool.router().demand().stream().mapToLong(ModelDemand::waiting).sum();
        return Html.all(Stream.of(
                Html.element("h2", "Workers of pool " + pool.name()),
                waiting == 0 ? "" : Html.element("p", "Requests waiting for them: " + waiting),
                workers.isEmpty()
                        ? Html.element("p", pool.isDiscovered() ? "None." : "Waiting for discovery.")
                        : Html.table(
                                List.of(
                                        "Worker",
                                        "Models",
                                        "State",
                                        "#Requests",
                                        "#Prefill queue",
                                        "#KV in use",
                                        "#Cache filled",
                                        "Mode",
                                        "Events"),
                                workers.stream().map(StatusPage::worker).toList())));
    }

    private static List<Object> worker(FleetMonitor.Watched watched) {
        Worker worker = watched.worker();
        WorkerCandidate.Load load = worker.load().snapshot(System.nanoTime());
        int adapters = worker.profile().adapters().size();
        return List.of(
                worker.id()
                        + (watched.pod().isEmpty() ? "" : " " + watched.pod())
                        + (worker.role() == Role.PREFILL ? " (prefill)" : ""),
                String.join(", ", worker.profile().models()) + (adapters == 0 ? "" : " + " + adapters + " LoRA"),
                state(worker),
                load.requests(),
                Math.round(load.queueSeconds() * 1000) + " ms",
                percent(load.activeTokens(), worker.capacityTokens()),
                worker.hasEvents()
                        ? percent((double) worker.blocks().blocks() * worker.blockSize(), worker.capacityTokens())
                        : "unknown",
                worker.failsSelfCheck()
                        ? bad(worker.mode().label() + ", failed the self-check")
                        : worker.mode().label(),
                events(
                        worker,
                        watched.events() == null ? null : watched.events().stats()));
    }

    private static Object state(Worker worker) {
        long now = System.nanoTime();
        if (worker.isDraining()) {
            return "draining";
        }
        return switch (worker.health(now)) {
            case HEALTHY -> {
                if (worker.outlierDetector().isEjected(now)) {
                    yield bad("ejected");
                }
                yield worker.profile().models().isEmpty() ? bad("lists no model") : "healthy";
            }
            case UNWELL, FAILING -> bad("failing");
            case UNKNOWN -> bad("silent");
        };
    }

    private static Object events(Worker worker, @Nullable EventStats stats) {
        if (stats == null) {
            return "off";
        }
        long faults = stats.undecodable.get() + stats.oversized.get() + stats.gaps.get() + stats.droppedBatches.get();
        return worker.profile().eventsConnected()
                ? number(stats.events.get()) + " applied, " + number(faults) + " faults"
                : bad("not connected");
    }

    private static Html decisions(List<DecisionRecord> latest) {
        if (latest.isEmpty()) {
            return Html.element("p", "None yet.");
        }
        return Html.table(
                List.of(
                        "Time",
                        "Request id",
                        "Model",
                        "Worker",
                        "Reason",
                        "#Prompt",
                        "#Cached",
                        "#Requests there",
                        "Next longest hit",
                        "#Waited"),
                latest.stream().map(StatusPage::decision).toList());
    }

    private static List<Object> decision(DecisionRecord decision) {
        String prefill = decision.worker(Role.PREFILL);
        return List.of(
                TIME.format(decision.time()),
                decision.ids().requestId(),
                decision.model(),
                decision.worker(Role.DECODE) + (prefill.isEmpty() ? "" : " after " + prefill),
                decision.reason(),
                number(decision.promptTokens()),
                number(decision.cachedTokens()),
                decision.scores().stream()
                        .findFirst()
                        .map(chosen -> number(chosen.requests()))
                        .orElse(""),
                decision.scores().stream()
                        .filter(other -> !other.chosen() && other.cachedTokens() > 0)
                        .findFirst()
                        .map(rival -> number(rival.cachedTokens()) + " on " + rival.worker() + ", running "
                                + rival.requests())
                        .orElse("none"),
                number(decision.queueMillis()) + " ms");
    }

    private static Html bad(String text) {
        return Html.element("span class='bad'", text);
    }

    private static String percent(double part, long whole) {
        return Math.min(100, Math.round(100 * part / (double) whole)) + "%";
    }

    private static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }
}
