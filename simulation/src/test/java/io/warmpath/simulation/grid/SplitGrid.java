package io.warmpath.simulation.grid;

import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.Replay;
import io.warmpath.simulation.replay.Scenario;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares deciding remote prefills by cost with fixed thresholds. Run it with {@code benchmarks/split}. */
final class SplitGrid {
    private static final int WORKERS = 8;
    private static final List<Integer> PREFILLERS = List.of(2, 4);

    /** The last sends nothing to the prefill workers. */
    private static final int[] THRESHOLDS = {1, 256, 512, 1024, 2048, 4096, 16_384, Integer.MAX_VALUE};

    /** One scenario's outcomes: by cost, and then at each threshold. */
    private record Row(List<Outcome> outcomes) {
        static Row of(Scenario scenario) {
            return new Row(Stream.concat(
                            Stream.of(OptionalInt.empty()),
                            Arrays.stream(THRESHOLDS).mapToObj(OptionalInt::of))
                    .toList()
                    .parallelStream()
                    .map(tokens -> Replay.run(
                            scenario.prefilling(scenario.prefill().withRemoteTokens(tokens)),
                            PolicyName.WARMPATH,
                            () -> {}))
                    .toList());
        }
    }

    private SplitGrid() {}

    public static void main(String[] arguments) throws IOException {
        boolean heldOut = System.getenv().getOrDefault("FITTING", "").isEmpty();
        GridFiles files = new GridFiles(Path.of(Objects.requireNonNull(System.getenv("TRACES"), "TRACES")), heldOut);
        System.out.println(
                "| Workload | Best threshold | Total time over its | First token over its | Worst run |\n|---|--:|--:|--:|--:|");
        List<Row> all = new ArrayList<>();
        scenarios(files, heldOut ? 101 : 1).forEach((workload, scenarios) -> {
            List<Row> rows = scenarios.stream().map(Row::of).toList();
            print(workload, rows);
            all.addAll(rows);
        });
        print("All", all);
    }

    /** The loads are those of the comparison grid's four equal workers, and half as much again. */
    private static Map<String, List<Scenario>> scenarios(GridFiles files, long seed) {
        Map<String, Scenario> onFour = new LinkedHashMap<>();
        RateCell.all().stream()
                .filter(cell -> cell.workers() == 4 && cell.equal() && cell.heavy())
                .forEach(cell -> onFour.put(cell.traffic(), cell.scenario(files, seed)));
        onFour.put(
                "sessions",
                new SessionCell(SessionCell.Variant.SHARED, "qwen3-32b-2xh100", 4, true, SessionCell.Pressure.ROOMY)
                        .scenario(files, seed));

        Map<String, List<Scenario>> split = new LinkedHashMap<>();
        onFour.forEach((workload, scenario) -> split.put(
                workload,
                PREFILLERS.stream()
                        .map(scenario.onWorkers(WORKERS)::withPrefillers)
                        .flatMap(fleet -> Stream.of(1.0, 1.5)
                                .map(factor ->
                                        fleet.atLoad(factor * scenario.load().amount())))
                        .toList()));
        return split;
    }

    private static void print(String workload, List<Row> rows) {
        double[] total = geometricMeans(rows, outcome -> outcome.total().mean());
        double[] firstToken =
                geometricMeans(rows, outcome -> outcome.firstToken().mean());
        int best = IntStream.range(1, total.length)
                .reduce((one, other) -> total[other] < total[one] ? other : one)
                .orElseThrow();
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %.2f | %.2f | %.2f |%n",
                workload,
                best == THRESHOLDS.length ? "None" : THRESHOLDS[best - 1],
                total[0] / total[best],
                firstToken[0] / firstToken[best],
                rows.stream().mapToDouble(SplitGrid::overItsOwnBest).max().orElseThrow());
    }

    private static double overItsOwnBest(Row row) {
        double[] total = geometricMeans(List.of(row), outcome -> outcome.total().mean());
        return total[0] / Arrays.stream(total).skip(1).min().orElseThrow();
    }

    private static double[] geometricMeans(List<Row> rows, ToDoubleFunction<Outcome> figure) {
        return IntStream.rangeClosed(0, THRESHOLDS.length)
                .mapToDouble(column -> Math.exp(rows.stream()
                        .map(row -> row.outcomes().get(column))
                        .mapToDouble(outcome -> outcome.overloaded()
                                ? Double.POSITIVE_INFINITY
                                : Math.log(figure.applyAsDouble(outcome)))
                        .average()
                        .orElseThrow()))
                .toArray();
    }
}
