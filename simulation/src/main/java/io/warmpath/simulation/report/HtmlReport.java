package io.warmpath.simulation.report;

import io.warmpath.fleet.Role;
import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Comparison;
import io.warmpath.simulation.replay.Scenario;
import io.warmpath.simulation.replay.WorkerSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A comparison as one page, which has no script and loads nothing. */
public final class HtmlReport {
    /** Okabe and Ito's, which colour-blind readers can tell apart, with a grey and a violet. */
    private static final List<String> COLOURS =
            List.of("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a8a8a", "#9467bd");

    private static final String HEAD = """
            <!DOCTYPE html>
            <html lang="en">
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <style>
            :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
            body { max-width: 1100px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
            h2 { font-size: 1.05rem; margin: 1.8rem 0 .4rem }
            .scroll { overflow-x: auto }
            table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
            th, td { padding: .25rem .8rem; text-align: right; border-bottom: 1px solid #8884 }
            tr > :first-child { text-align: left; padding-left: 0 }
            .advice { padding: .1rem 1rem; border-left: 5px solid #0072b2; background: #8881 }
            .advice p { margin: .5rem 0 }
            .advice p:first-child { font-size: 1.2rem; font-weight: 600 }
            .best { font-weight: 600 }
            .best td:first-child::after { content: " (best)" }
            .goal { stroke: currentColor; stroke-dasharray: 6 5 }
            @media (max-width: 520px) { svg text { font-size: 16px } }
            .note { opacity: .75; font-size: .9rem }
            .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)); gap: 2rem }
            figure { margin: 0 }
            text { font-size: 12px; fill: currentColor }
            .grid { stroke: #8884 }
            .mark { stroke: currentColor; stroke-width: 2 }
            rect { fill: var(--colour) }
            polyline { fill: none; stroke: var(--colour); stroke-width: 2; stroke-linejoin: round }
            polyline.warmpath { stroke-width: 3.5 }
            .key { display: flex; flex-wrap: wrap; gap: 0 1rem; list-style: none; margin: 0; padding: 0; font-size: .85rem }
            .key i { display: inline-block; width: 1em; height: .3em; margin: 0 .3em .2em 0; background: var(--colour) }
            """;

    private HtmlReport() {}

    public static String of(Comparison comparison) {
        Scenario scenario = comparison.scenario();
        List<String> parts = new ArrayList<>(List.of(HEAD));
        // A built-in policy has the same colour in every report.
        List<String> policies = Stream.concat(
                        PolicyName.BUILT_IN.stream().map(PolicyName::label),
                        comparison.results().stream().map(Comparison.Result::label))
                .distinct()
                .toList();
        for (int i = 0; i < policies.size(); i++) {
            parts.add("." + policies.get(i) + " { --colour: " + COLOURS.get(i % COLOURS.size()) + " }");
        }
        parts.add("</style>");
        parts.add(element(
                "title", "Warmpath replay: " + Figures.plain(scenario.workload().name())));
        parts.add(element("h1", "Warmpath replay"));
        parts.add("<div class=\"advice\">" + elements("div", "p", Recommendation.of(comparison)) + "</div>");
        parts.add(element("h2", "What this rests on"));
        parts.add(elements("ul", "li", Summary.basis(comparison)));
        String best = comparison.results().size() < 2
                ? null
                : Recommendation.best(comparison).map(Comparison.Result::label).orElse(null);
        Table.of(comparison).forEach(table -> parts.add(table(table, best)));
        parts.add("<p class=\"note\">" + Figures.escaped(String.join(" ", Summary.LEGEND)) + "</p>");
        parts.add("<div class=\"plots\">" + String.join("\n", Plots.of(comparison)) + "</div>");
        parts.add(element("h2", "The policies"));
        parts.add(elements("ul", "li", Summary.contenders(comparison)));
        parts.add(element("h2", "Simulated workers, with seed " + scenario.seed()));
        parts.add(elements("ul", "li", groups(scenario.workers())));
        return String.join("\n", parts) + "\n</html>\n";
    }

    private static List<String> groups(List<WorkerSpec> workers) {
        return workers.stream()
                .distinct()
                .map(worker -> "%s: a cache of %s, prefill at %s tokens a second, and %s ms a token when idle%s."
                        .formatted(
                                Figures.count(
                                        Collections.frequency(workers, worker),
                                        worker.role() == Role.PREFILL ? "prefill worker" : "worker"),
                                Figures.count(worker.engine().contextTokens(), "token"),
                                Figures.number(worker.engine().timing().prefillTokensPerSecond()),
                                Figures.number(worker.engine().timing().emptyDecodeMillis()),
                                worker.joinsAt().isZero()
                                        ? ""
                                        : ", joining after " + worker.joinsAt().toSeconds() + " s"))
                .toList();
    }

    private static String table(Table table, @Nullable String best) {
        String rows = IntStream.range(0, table.rows().size())
                .mapToObj(i -> row(table.rows().get(i), i == 0, best))
                .collect(Collectors.joining("\n"));
        return element("h2", table.title()) + "<div class=\"scroll\" tabindex=\"0\"><table>" + rows + "</table></div>";
    }

    private static String row(List<String> cells, boolean isHeading, @Nullable String best) {
        String row = elements("tr", isHeading ? "th" : "td", cells);
        return cells.get(0).equals(best) ? row.replaceFirst("<tr>", "<tr class=\"best\">") : row;
    }

    private static String elements(String outer, String inner, List<String> texts) {
        return texts.stream()
                .map(text -> element(inner, text))
                .collect(Collectors.joining("", "<" + outer + ">", "</" + outer + ">"));
    }

    private static String element(String tag, String text) {
        return "<" + tag + ">" + Figures.escaped(text) + "</" + tag + ">";
    }
}
