package io.warmpath.simulation.report;

import java.util.List;
import java.util.Locale;

/** One inline SVG. Marks take their colour from the page's style, by their policy's label. */
final class Plot {
    private static final int WIDTH = 520;
    private static final int HEIGHT = 300;
    private static final int TOP = 12;
    private static final int BOTTOM = HEIGHT - 46;
    private static final int RIGHT = WIDTH - 28;
    private static final int LEFT_OF_LINES = 62;
    private static final int LEFT_OF_BARS = 134;

    record Point(double x, double y) {}

    record Line(String label, List<Point> points) {}

    /** The mark is a second value, to set the bar against. */
    record Bar(String label, double value, double mark) {}

    private final StringBuilder svg = new StringBuilder();
    private final Axis across;
    private final int left;

    private Plot(String title, Axis across, int left) {
        this.across = across;
        this.left = left;
        add("<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", WIDTH, HEIGHT, Figures.escaped(title));
        for (double tick : across.ticks()) {
            add("<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x(tick), TOP, BOTTOM);
            text(x(tick), BOTTOM + 17, "middle", Figures.number(tick));
        }
        text((left + RIGHT) / 2.0, HEIGHT - 8, "middle", across.title());
    }

    /** @param level where a dashed line crosses the plot; NaN for none */
    static String lines(String title, Axis across, Axis up, List<Line> lines, double level) {
        Plot plot = new Plot(title, across, LEFT_OF_LINES);
        for (double tick : up.ticks()) {
            plot.add("<path class=\"grid\" d=\"M%d %.1fH%d\"/>", plot.left, y(up, tick), RIGHT);
            plot.text(plot.left - 6, y(up, tick) + 4, "end", Figures.number(tick));
        }
        plot.add("<g transform=\"rotate(-90)\">");
        plot.text(-(TOP + BOTTOM) / 2.0, 12, "middle", up.title());
        plot.add("</g>");
        if (!Double.isNaN(level)) {
            plot.add("<path class=\"goal\" d=\"M%d %.1fH%d\"/>", plot.left, y(up, level), RIGHT);
        }
        // The first line is drawn last, and so on top.
        for (int i = lines.size() - 1; i >= 0; i--) {
            Line line = lines.get(i);
            plot.add("<polyline class=\"%s\" points=\"", line.label());
            line.points().forEach(point -> plot.add("%.1f,%.1f ", plot.x(point.x()), y(up, point.y())));
            plot.add("\"><title>%s</title></polyline>", line.label());
        }
        return plot.svg + "</svg>";
    }

    static String bars(String title, String unit, List<Bar> bars) {
        double greatest = bars.stream()
                .mapToDouble(bar -> Math.max(bar.value(), bar.mark()))
                .max()
                .orElse(0);
        Plot plot = new Plot(title, Axis.linear(unit, greatest), LEFT_OF_BARS);
        for (int i = 0; i < bars.size(); i++) {
            Bar bar = bars.get(i);
            double middle = TOP + (i + 0.5) * (BOTTOM - TOP) / bars.size();
            plot.text(plot.left - 8, middle + 4, "end", bar.label());
            plot.add(
                    "<rect class=\"%s\" x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"18\"><title>%s</title></rect>",
                    bar.label(), plot.left, middle - 9, plot.x(bar.value()) - plot.left, Figures.number(bar.value()));
            plot.add("<path class=\"mark\" d=\"M%.1f %.1fv26\"/>", plot.x(bar.mark()), middle - 13);
        }
        return plot.svg + "</svg>";
    }

    private double x(double value) {
        return left + across.place(value) * (RIGHT - left);
    }

    private static double y(Axis up, double value) {
        return BOTTOM - up.place(value) * (BOTTOM - TOP);
    }

    private void text(double x, double y, String anchor, String text) {
        add("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>", x, y, anchor, Figures.escaped(text));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on this module's class path.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values));
    }
}
