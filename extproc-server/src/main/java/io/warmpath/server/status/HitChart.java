package io.warmpath.server.status;

import io.warmpath.server.observe.HitHistory;
import java.util.List;
import java.util.NavigableMap;
import java.util.stream.Stream;

/** The share of prompt tokens cached, over time. Its labels lie outside the drawing, so that they keep their size. */
final class HitChart {
    private static final int WIDTH = 1000;
    private static final int HEIGHT = 100;
    private static final int FEWEST_PERIODS = 12;

    record Line(String style, String name, NavigableMap<Integer, HitHistory.Hits> periods) {}

    private HitChart() {}

    /** The time axis grows with the history, in whole minutes. */
    static Html of(List<Line> all) {
        List<Line> lines =
                all.stream().filter(line -> !line.periods().isEmpty()).toList();
        if (lines.isEmpty()) {
            return Html.text("");
        }
        int oldest =
                lines.stream().mapToInt(line -> line.periods().lastKey()).max().orElseThrow();
        int periods = (oldest / FEWEST_PERIODS + 1) * FEWEST_PERIODS;
        return Html.element(
                "div class='chart'",
                Html.element("div class='up'", labels("100%", "50%", "0%")),
                Html.element(
                        "svg viewBox='0 0 %d %d' preserveAspectRatio='none' role='img' aria-label='Prompt tokens cached, over time'"
                                .formatted(WIDTH, HEIGHT),
                        Html.element("path class='grid' d='M0 0H%1$dM0 %2$dH%1$dM0 %3$dH%1$d'"
                                .formatted(WIDTH, HEIGHT / 2, HEIGHT)),
                        Html.all(lines.stream().map(line -> path(line, periods)))),
                Html.element(
                        "div class='across'", labels(periods * HitHistory.PERIOD_SECONDS / 60 + " min ago", "now")),
                Html.element(
                        "div class='across'",
                        Html.element(
                                "div class='key'",
                                Html.all(lines.stream()
                                        .map(line -> Html.element(
                                                "span",
                                                Html.element("i class='" + line.style() + "'"),
                                                line.name()))))));
    }

    /** A period without requests breaks the line. An isolated period with requests shows as a dot. */
    private static Html path(Line line, int periods) {
        StringBuilder path = new StringBuilder();
        line.periods()
                .forEach((ago, hits) -> path.append(line.periods().containsKey(ago - 1) ? 'L' : 'M')
                        .append(WIDTH - ago * WIDTH / periods)
                        .append(' ')
                        .append(Math.round(HEIGHT * (1 - hits.share())))
                        .append("h0"));
        return Html.element("path class='" + line.style() + "' d='" + path + "'");
    }

    private static Html labels(String... texts) {
        return Html.all(Stream.of(texts).map(text -> Html.element("span", text)));
    }
}
