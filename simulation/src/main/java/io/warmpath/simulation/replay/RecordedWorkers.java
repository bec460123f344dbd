package io.warmpath.simulation.replay;

import static java.util.stream.Collectors.groupingBy;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Preset;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.trace.RecordedFleet;
import io.warmpath.simulation.trace.RecordedFleet.Member;
import io.warmpath.simulation.trace.RecordedRequest;
import io.warmpath.simulation.trace.Recording;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** Simulated workers with the sizes and learned speeds of a recording's. */
final class RecordedWorkers {
    /** Learned speeds differ by about this much between like workers. */
    private static final double LOG_OF_USUAL_SPREAD = Math.log(1.3);

    private static final int LARGEST_COARSE_BLOCK = 64;
    private static final int BLOCKS_PER_PROMPT = 256;

    /** Leaves room to try more workers. */
    private static final int MOST_BLOCKS = Scenario.MAX_BLOCKS / 4;

    /** The description with the median number of workers. */
    final RecordedFleet fleet;

    final List<String> notes = new ArrayList<>();

    private final List<Member> described;
    private final Map<String, List<Member>> byName;
    private final int blockSize;

    RecordedWorkers(Recording recording) {
        List<RecordedFleet> bySize = recording.fleets().stream()
                .sorted(Comparator.comparingInt(each -> each.workers().size()))
                .toList();
        fleet = bySize.get(bySize.size() / 2);
        described = bySize.stream().flatMap(each -> each.workers().stream()).toList();
        byName = described.stream().collect(groupingBy(Member::name));
        blockSize = blockSizeFor(recording);
        int fewest = bySize.get(0).workers().size();
        int most = bySize.get(bySize.size() - 1).workers().size();
        if (fewest != most) {
            notes.add("The recorded fleet had from %d to %d workers, and the simulated one has %d throughout."
                    .formatted(fewest, most, fleet.workers().size()));
        }
        if (fleet.workers().stream().anyMatch(worker -> Double.isNaN(worker.cacheTokens()))) {
            notes.add(
                    "Some engines did not report the size of their caches, so a default stands in. Give the real one with --workers.");
        }
    }

    /** Long prompts lose little to larger blocks, and replay faster with them. */
    private int blockSizeFor(Recording recording) {
        double meanPrompt = recording.requests().stream()
                .mapToInt(RecordedRequest::promptTokens)
                .average()
                .orElseThrow();
        double fleetTokens =
                fleet.workers().stream().mapToDouble(this::cacheTokensOf).sum();
        int size = fleet.workers().get(0).blockSize();
        while ((size < LARGEST_COARSE_BLOCK && size * BLOCKS_PER_PROMPT < meanPrompt)
                || fleetTokens / size > MOST_BLOCKS) {
            size *= 2;
        }
        return size;
    }

    private double cacheTokensOf(Member worker) {
        return median(
                Objects.requireNonNull(byName.get(worker.name())), Member::cacheTokens, Preset.GENERIC.cacheTokens());
    }

    /** With all speeds multiplied by these factors. */
    List<WorkerSpec> specs(double prefillFactor, double decodeFactor) {
        Timing generic = Preset.GENERIC.timing();
        double prefill = median(described, Member::prefillTokensPerSecond, generic.prefillTokensPerSecond());
        // A worker in use takes about twice as long for a token as an idle one.
        double tokenMillis = median(described, Member::perTokenMillis, 2 * generic.emptyDecodeMillis());
        double depth = median(
                described.stream()
                        .filter(worker -> !Double.isNaN(worker.prefillTokensPerSecond()))
                        .toList(),
                worker -> Double.isNaN(worker.doublingDepth()) ? Double.POSITIVE_INFINITY : worker.doublingDepth(),
                Double.POSITIVE_INFINITY);
        return fleet.workers().stream()
                .map(worker -> {
                    List<Member> own = Objects.requireNonNull(byName.get(worker.name()));
                    boolean standsOut =
                            Math.abs(Math.log(median(own, Member::prefillTokensPerSecond, prefill) / prefill))
                                    > LOG_OF_USUAL_SPREAD;
                    List<Member> measure = standsOut ? own : List.of();
                    Timing timing = generic.faster(
                                    prefillFactor
                                            * median(measure, Member::prefillTokensPerSecond, prefill)
                                            / generic.prefillTokensPerSecond(),
                                    decodeFactor
                                            * 2
                                            * generic.emptyDecodeMillis()
                                            / median(measure, Member::perTokenMillis, tokenMillis))
                            .doublingAt(depth);
                    EngineSpec engine = WorkerSpec.DEFAULT
                            .engine()
                            .withCache(blockSize, (int) Math.max(1, cacheTokensOf(worker) / blockSize))
                            .withTiming(timing);
                    return new WorkerSpec(engine, Duration.ZERO).steadyAs(worker.role());
                })
                .toList();
    }

    private static double median(List<Member> workers, ToDoubleFunction<Member> figure, double otherwise) {
        double[] known = workers.stream()
                .mapToDouble(figure)
                .filter(value -> !Double.isNaN(value))
                .sorted()
                .toArray();
        return known.length == 0 ? otherwise : known[known.length / 2];
    }
}
