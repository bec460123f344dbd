package io.warmpath.simulation.grid;

import io.warmpath.settings.PolicyName;
import io.warmpath.simulation.replay.Outcome;
import io.warmpath.simulation.replay.Replay;
import io.warmpath.simulation.replay.Scenario;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Compares the default policy with the best other one in every {@link Cell}. Run it with {@code benchmarks/grid}. */
final class PolicyGrid {
    private static final double ALLOWED_RATIO = 1.05;

    private record Means(PolicyName policy, double firstToken, double total, double cached) {}

    private final boolean heldOut = setting("FITTING", "").isEmpty();
    private final GridFiles files =
            new GridFiles(Path.of(Objects.requireNonNull(System.getenv("TRACES"), "TRACES")), heldOut);
    private final int firstSeed = heldOut ? 101 : 1;
    private final int seeds = Integer.parseInt(setting("SEEDS", "1"));
    private final Pattern fresh = Pattern.compile(setting("FRESH", "warmpath"));
    private final boolean detail = !setting("DETAIL", "").isEmpty();

    private final KeptLines results = new KeptLines(Path.of(setting("RESULTS", "simulation/target/grid-results.tsv")));

    private PolicyGrid() throws IOException {}

    public static void main(String[] arguments) throws IOException {
        Pattern filter = Pattern.compile(arguments.length == 0 ? "" : arguments[0]);
        new PolicyGrid()
                .print(Cell.all().stream()
                        .filter(cell -> filter.matcher(cell.name()).find())
                        .toList());
    }

    private static String setting(String name, String otherwise) {
        return System.getenv().getOrDefault(name, otherwise);
    }

    private void print(List<Cell> cells) {
        ExecutorService cores =
                Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        try {
            Map<Cell, CompletableFuture<List<Means>>> rows = new LinkedHashMap<>();
            for (Cell cell : cells) {
                rows.put(cell, CompletableFuture.supplyAsync(() -> measure(cell), cores));
            }
            System.out.println(
                    "| Cell | Load | Cached | First token, ms | Ratio to best other | Total, ms | Ratio to best other |");
            System.out.println("|---|--:|--:|--:|---|--:|---|");
            List<double[]> ratios = new ArrayList<>();
            rows.forEach((cell, row) -> ratios.add(printRow(cell, row.join())));
            System.out.printf(
                    Locale.ROOT,
                    "%n%d of %d cells are over 5%% behind. Geometric mean: first token %.3f, total %.3f. Worst: %.3f, %.3f.%n",
                    ratios.stream()
                            .filter(pair -> Math.max(pair[0], pair[1]) > ALLOWED_RATIO)
                            .count(),
                    ratios.size(),
                    geometricMean(ratios, 0),
                    geometricMean(ratios, 1),
                    ratios.stream().mapToDouble(pair -> pair[0]).max().orElseThrow(),
                    ratios.stream().mapToDouble(pair -> pair[1]).max().orElseThrow());
        } finally {
            cores.shutdownNow();
        }
    }

    private static double geometricMean(List<double[]> ratios, int column) {
        return Math.exp(ratios.stream()
                .mapToDouble(pair -> Math.log(pair[column]))
                .average()
                .orElseThrow());
    }

    private List<Means> measure(Cell cell) {
        return PolicyName.BUILT_IN.stream().map(policy -> measure(cell, policy)).toList();
    }

    private Means measure(Cell cell, PolicyName policy) {
        double[] means = new double[3];
        for (int seed = firstSeed; seed < firstSeed + seeds; seed++) {
            String[] figures = figures(cell, policy, seed).split("\t", -1);
            Arrays.setAll(means, i -> means[i] + Double.parseDouble(figures[i]) / seeds);
        }
        return new Means(policy, means[0], means[1], means[2]);
    }

    private String figures(Cell cell, PolicyName policy, int seed) {
        Scenario scenario = cell.scenario(files, seed);
        String key = String.format(
                Locale.ROOT, "%s %.3f %s %d", cell.name(), scenario.load().amount(), policy.label(), seed);
        Supplier<String> replay = () -> {
            Outcome outcome = Replay.run(scenario, policy, () -> {});
            return outcome.overloaded()
                    ? "Infinity\tInfinity\t0"
                    : outcome.firstToken().mean() + "\t" + outcome.total().mean() + "\t" + outcome.cachedShare();
        };
        return fresh.matcher(policy.label()).matches() ? results.put(key, replay.get()) : results.get(key, replay);
    }

    /** Returns the two ratios. */
    private double[] printRow(Cell cell, List<Means> row) {
        Means ours = row.stream()
                .filter(means -> means.policy().equals(PolicyName.WARMPATH))
                .findFirst()
                .orElseThrow();
        List<Means> others = row.stream()
                .filter(means -> !means.policy().equals(PolicyName.WARMPATH))
                .toList();
        Means soonest = Collections.min(others, Comparator.comparingDouble(Means::firstToken));
        Means shortest = Collections.min(others, Comparator.comparingDouble(Means::total));
        double[] ratios = {ours.firstToken() / soonest.firstToken(), ours.total() / shortest.total()};
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %.0f%% | %.0f | %s | %.0f | %s |%n",
                cell.name(),
                load(cell.scenario(files, firstSeed)),
                100 * ours.cached(),
                ours.firstToken(),
                ratio(ratios[0], soonest),
                ours.total(),
                ratio(ratios[1], shortest));
        for (Means other : detail ? others : List.<Means>of()) {
            System.out.printf(
                    Locale.ROOT,
                    "| %s | | %.0f%% | %.0f | | %.0f | |%n",
                    other.policy().label(),
                    100 * other.cached(),
                    other.firstToken(),
                    other.total());
        }
        return ratios;
    }

    private static String ratio(double ratio, Means best) {
        return String.format(
                Locale.ROOT,
                ratio > ALLOWED_RATIO ? "**%.2f** %s" : "%.2f %s",
                ratio,
                best.policy().label());
    }

    private static String load(Scenario scenario) {
        return String.format(
                Locale.ROOT,
                scenario.isClosedLoop() ? "%.0f agents" : "%.1f/s",
                scenario.load().amount());
    }
}
