package io.warmpath.simulation.report;

import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Maps values to places along one side of a plot. */
record Axis(String title, double least, double most, boolean logarithmic, List<Double> ticks) {
    private static final int LINEAR_STEPS = 5;
    private static final int MOST_LOG_TICKS = 10;

    /** From 0 to a round number that is no less than the greatest value. */
    static Axis linear(String title, double greatest) {
        double rough = Math.max(greatest, 1) / LINEAR_STEPS;
        double step =
                roundNumbers(rough).filter(round -> round >= rough).findFirst().orElseThrow();
        List<Double> ticks = IntStream.rangeClosed(0, (int) Math.max(1, Math.ceil(greatest / step)))
                .mapToObj(i -> i * step)
                .toList();
        return new Axis(title, 0, ticks.get(ticks.size() - 1), false, ticks);
    }

    /** Between the round numbers on either side of the values, which are positive. */
    static Axis logarithmic(String title, double smallest, double greatest) {
        double least = roundNumbers(smallest)
                .takeWhile(round -> round <= smallest)
                .max()
                .orElse(smallest);
        double most = roundNumbers(smallest)
                .filter(round -> round >= greatest && round > least)
                .findFirst()
                .orElseThrow();
        List<Double> all =
                roundNumbers(smallest).takeWhile(round -> round <= most).boxed().toList();
        List<Double> ticks = IntStream.range(0, all.size())
                .filter(i -> all.get(i) >= least && (all.size() <= MOST_LOG_TICKS || i % 3 == 0))
                .mapToObj(all::get)
                .toList();
        return new Axis(title, least, most, true, ticks);
    }

    /** 1, 2, 5, 10, 20 and so on without end, from the power of ten below the value. */
    private static DoubleStream roundNumbers(double value) {
        int exponent = (int) Math.floor(Math.log10(value));
        double[] digits = {1, 2, 5};
        return IntStream.iterate(0, i -> i + 1)
                .mapToDouble(i -> digits[i % 3] * Math.pow(10, exponent + Math.floorDiv(i, 3)));
    }

    /** 0 at the least value and 1 at the most. */
    double place(double value) {
        return logarithmic ? Math.log(value / least) / Math.log(most / least) : (value - least) / (most - least);
    }
}
