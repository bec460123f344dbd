package io.warmpath.server.demo;

import java.time.Duration;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** The answers of one run. With none, every figure is zero. */
record Results(List<Results.Answer> answers) {
    /**
     * What a client saw of one request.
     *
     * @param reported the worker's own counts, from {@code usage}
     * @param predicted Warmpath's counts, from its decision headers; null if it did not place the request
     */
    record Answer(
            Duration firstToken,
            TokenCounts reported,
            @Nullable TokenCounts predicted) {}

    record TokenCounts(int prompt, int cached) {}

    long computedTokens() {
        return total(TokenCounts::prompt) - total(TokenCounts::cached);
    }

    double cachedPercent() {
        return 100.0 * total(TokenCounts::cached) / Math.max(1, total(TokenCounts::prompt));
    }

    double meanFirstTokenMillis() {
        return firstTokenMillis().average().orElse(0);
    }

    /** By nearest rank. */
    double firstTokenMillis(int percentile) {
        int rank = (answers.size() * percentile + 99) / 100;
        return firstTokenMillis().sorted().limit(rank).max().orElse(0);
    }

    /** The requests on which Warmpath's prediction of this count was the worker's. */
    long predictedExactly(ToIntFunction<TokenCounts> count) {
        return answers.stream()
                .filter(answer -> answer.predicted() != null
                        && count.applyAsInt(answer.predicted()) == count.applyAsInt(answer.reported()))
                .count();
    }

    private long total(ToIntFunction<TokenCounts> count) {
        return answers.stream()
                .mapToLong(answer -> count.applyAsInt(answer.reported()))
                .sum();
    }

    private DoubleStream firstTokenMillis() {
        return answers.stream().mapToDouble(answer -> answer.firstToken().toNanos() / 1e6);
    }
}
