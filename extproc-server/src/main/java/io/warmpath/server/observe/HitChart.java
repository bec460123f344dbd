package io.warmpath.server.observe;

import java.util.NavigableMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The share of prompt tokens cached, over time. */
final class HitChart {
    private static final int LEFT = 44;
    private static final int WIDTH = 1080;
    private static final int TOP = 10;
    private static final int HEIGHT = 140;
    private static final int FEWEST_PERIODS = 12;

    private HitChart() {}

    /** The time axis grows with the history, in whole minutes. */
    static Html of(NavigableMap<Integer, Double> ours, NavigableMap<Integer, Double> gateways) {
        int periods = ((ours.isEmpty() ? 0 : ours.lastKey()) / FEWEST_PERIODS + 1) * FEWEST_PERIODS;
        Stream<Html> grid = IntStream.of(0, 50, 100)
                .mapToObj(percent -> Html.all(Stream.of(
                        Html.element("path class='grid' d='M" + LEFT + " " + y(percent / 100.0) + "h" + WIDTH + "'"),
                        label(LEFT - 6, y(percent / 100.0) + 4, "end", percent + "%"))));
        return Html.element(
                "svg viewBox='0 0 " + (LEFT + WIDTH + 8) + " " + (TOP + HEIGHT + 22)
                        + "' role='img' aria-label='Hit rate over time'",
                Html.all(grid),
                label(LEFT, TOP + HEIGHT + 18, "start", periods * HitHistory.PERIOD_SECONDS / 60 + " min ago"),
                label(LEFT + WIDTH, TOP + HEIGHT + 18, "end", "now"),
                line("gateway", gateways.headMap(periods, true), periods),
                line("ours", ours, periods));
    }

    /** A period without requests breaks the line. An isolated period with requests shows as a dot. */
    private static Html line(String style, NavigableMap<Integer, Double> shares, int periods) {
        StringBuilder path = new StringBuilder();
        shares.forEach((ago, share) -> path.append(shares.containsKey(ago - 1) ? 'L' : 'M')
                .append(LEFT + WIDTH - ago * WIDTH / periods)
                .append(' ')
                .append(y(share))
                .append("h0"));
        return Html.element("path class='" + style + "' d='" + path + "'");
    }

    private static Html label(int x, long y, String anchor, String text) {
        return Html.element("text x='" + x + "' y='" + y + "' text-anchor='" + anchor + "'", text);
    }

    private static long y(double share) {
        return TOP + Math.round(HEIGHT * (1 - share));
    }
}
