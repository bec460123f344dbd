package io.warmpath.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.server.observe.GainMeter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The read-only status page. It loads nothing, and without its script it only lacks the updates. */
public record StatusPage(ServerState server) {
    private static final String STYLE = resource("page.css");
    private static final String SCRIPT = resource("page.js");

    /** No script can run but ours. */
    static final String SECURITY_POLICY =
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-"
                    + Base64.getEncoder()
                            .encodeToString(
                                    Hashing.sha256().hashString(SCRIPT, UTF_8).asBytes())
                    + "'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    private static final String FRAME = """
            <!doctype html>
            <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
            <link rel="icon" href="data:,">%s<style>%s</style></head>
            <body><div id="stale" role="alert"></div>%s<script>%s</script></body></html>
            """;

    private static String resource(String name) {
        try {
            // A browser hashes a script with its line ends made LF.
            return Resources.toString(Resources.getResource(StatusPage.class, name), UTF_8)
                    .replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Answer render(String search) {
        Status status = Status.of(server);
        String tone = toneOf(status);
        Html workers = Html.element(
                "section id='workers' data-live='unless-in-use'",
                Html.element("h2", "Workers"),
                WorkerTable.of(status, search));
        Html requests = Html.element(
                "section id='requests' data-live='unless-in-use'",
                Html.element("h2", "Requests"),
                RequestTable.of(status.requests(), search));
        Html body = Html.all(Stream.of(
                Html.element(
                        "header",
                        Html.element("h1", "Warmpath"),
                        Html.element(
                                "p class='quiet'",
                                "This replica, at ",
                                Html.element("span id='time' data-live", Words.time(status.time())))),
                Html.element(
                        "main",
                        Html.element("p id='verdict' role='status' data-live class='" + tone + "'", status.verdict()),
                        Html.element("section id='problems' data-live", problems(status)),
                        section("gain", "The last 15 minutes", gain(status)),
                        section("queues", "Waiting in Warmpath", queues()),
                        searchForm(search),
                        // What was searched for stands right under the search.
                        Html.all(
                                WorkerTable.isSearchedFor(status, search)
                                        ? Stream.of(workers, requests)
                                        : Stream.of(requests, workers)),
                        glossary())));
        Html title = Html.element(
                "title",
                tone.equals("good") ? "Warmpath" : status.verdict().replaceFirst("[:.].*", "") + " · Warmpath");
        return new Answer(
                200, "text/html; charset=utf-8", FRAME.formatted(title.markup(), STYLE, body.markup(), SCRIPT));
    }

    private String toneOf(Status status) {
        if (status.problems().stream().anyMatch(Problem::isUrgent)) {
            return "bad";
        }
        return status.problems().isEmpty() && server.phase().get() == ServerState.Phase.SERVING ? "good" : "warning";
    }

    private static Html section(String id, String heading, Html content) {
        return Html.element("section id='" + id + "' data-live", Html.element("h2", heading), content);
    }

    private static Html problems(Status status) {
        return Html.element(
                "ul",
                Html.all(status.problems().stream()
                        .map(problem -> Html.element(
                                "li",
                                Html.element(
                                        problem.isUrgent() ? "b class='bad'" : "b class='warning'", problem.what()),
                                Html.element("div", problem.fix())))));
    }

    private Html gain(Status status) {
        GainMeter meter = server.observer().gain();
        Instant now = status.time();
        Html figures = Html.all(Gain.of(status).stream()
                .map(figure -> Html.element(
                        "div",
                        Html.element("dt", figure.name()),
                        Html.element("dd", Html.element("b", figure.value()), figure.note()))));
        Html chart = HitChart.of(List.of(
                server.isShadow()
                        ? new HitChart.Line("balancer", "Expected on the gateway's workers", meter.gateway.periods(now))
                        : new HitChart.Line("balancer", "With plain balancing", meter.balanced.periods(now)),
                new HitChart.Line("ours", "Expected on Warmpath's workers", meter.expected.periods(now)),
                new HitChart.Line("engines", "Cached, by the engines' count", meter.engines.periods(now))));
        return Html.all(Stream.of(Html.element("dl class='figures'", figures), chart));
    }

    private Html queues() {
        Map<List<String>, Long> requests = server.observer().queues().waiting();
        Map<List<String>, Long> conversations = server.observer().sessions().waiting();
        List<List<Object>> rows = Stream.concat(requests.keySet().stream(), conversations.keySet().stream())
                .distinct()
                .sorted(Comparator.comparing(List::toString))
                .map(key -> List.<Object>of(
                        key.get(0), key.get(1), requests.getOrDefault(key, 0L), conversations.getOrDefault(key, 0L)))
                .toList();
        return rows.isEmpty()
                ? Html.element("p class='quiet'", "Nothing has had to queue.")
                : Html.table(
                        "Queues",
                        List.of("Model", "Class", "#Requests waiting for a worker", "#Conversations waiting for room"),
                        rows);
    }

    private static Html searchForm(String search) {
        return Html.element(
                "form id='found' role='search' action='#found'",
                Html.element("label for='find'", "Find"),
                new Html(
                        "<input id='find' name='find' type='search' placeholder='Request id, trace id, worker, model, reason or outcome' value='"
                                + Html.text(search).markup() + "'>"),
                Html.element("button", "Search"),
                search.isEmpty() ? "" : Html.element("a href='?'", "Show all"));
    }

    private static Html glossary() {
        Map<String, String> words = new LinkedHashMap<>(Glossary.TERMS);
        Arrays.stream(WorkerState.values()).forEach(state -> words.put("State: " + state.label, state.meaning));
        Arrays.stream(Mode.values()).forEach(mode -> words.put("Mode: " + mode.label(), Glossary.of(mode)));
        Arrays.stream(Reason.values()).forEach(reason -> words.put("Reason: " + reason.label(), Glossary.of(reason)));
        return Html.element(
                "details",
                Html.element("summary", "What the words mean"),
                Html.element(
                        "dl",
                        Html.all(words.entrySet().stream()
                                .flatMap(word -> Stream.of(
                                        Html.element("dt", word.getKey()), Html.element("dd", word.getValue()))))));
    }
}
