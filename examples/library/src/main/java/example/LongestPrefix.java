package example;

import io.warmpath.api.Candidate;
import io.warmpath.api.Policy;
import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.NullMarked;

/** Takes the worker that holds most of the prompt, unless its queue is long. Ties go to the fewest requests. */
@NullMarked
public final class LongestPrefix implements Policy {
    private static final double LONG_QUEUE_SECONDS = 0.5;

    private static final Comparator<Candidate> BEST_FIRST = Comparator.<Candidate, Boolean>comparing(
                    worker -> worker.queueSeconds() > LONG_QUEUE_SECONDS)
            .thenComparingInt(worker -> -worker.cachedTokens())
            .thenComparingInt(Candidate::requests);

    @Override
    public String name() {
        return "longest-prefix";
    }

    @Override
    public int choose(List<? extends Candidate> candidates, RandomGenerator random) {
        return IntStream.range(0, candidates.size())
                .boxed()
                .min(Comparator.comparing(candidates::get, BEST_FIRST))
                .orElseThrow();
    }
}
