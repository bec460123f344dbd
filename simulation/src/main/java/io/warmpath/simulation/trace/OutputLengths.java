package io.warmpath.simulation.trace;

import static java.util.stream.Collectors.groupingBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * Tells how many tokens a recorded request generated. Only watched responses were counted. For the others, their time is
 * divided by what a token took in the watched ones: on the same worker, and beside as many requests.
 */
final class OutputLengths {
    private static final double ASSUMED_TOKEN_MILLIS = 20;

    /** A worker's own samples count against this many tokens at the fleet's speed. */
    private static final double PRIOR_TOKENS = 500;

    private final double overheadMillis;
    private final Map<String, Double> slownessByWorker = new HashMap<>();
    private double meanRequests;
    private double meanMillis = ASSUMED_TOKEN_MILLIS;
    private double millisPerRequest;

    OutputLengths(List<RecordedRequest> requests, double overheadMillis) {
        this.overheadMillis = overheadMillis;
        List<RecordedRequest> samples = requests.stream()
                .filter(request -> request.outputTokens() > 1 && request.decodeMillis(overheadMillis) > 0)
                .toList();
        if (samples.isEmpty()) {
            return;
        }
        meanRequests = meanByToken(samples, RecordedRequest::requestsThere);
        meanMillis = meanByToken(samples, this::tokenMillis);
        double variance = meanByToken(samples, request -> Math.pow(request.requestsThere() - meanRequests, 2));
        double covariance =
                meanByToken(samples, request -> (request.requestsThere() - meanRequests) * tokenMillis(request));
        millisPerRequest = variance > 0 ? Math.max(0, covariance / variance) : 0;
        samples.stream().collect(groupingBy(RecordedRequest::worker)).forEach((worker, own) -> {
            double tokens = own.stream()
                    .mapToDouble(request -> request.outputTokens() - 1)
                    .sum();
            double slowness = meanByToken(own, this::tokenMillis) / meanByToken(own, this::usualTokenMillis);
            slownessByWorker.put(worker, (slowness * tokens + PRIOR_TOKENS) / (tokens + PRIOR_TOKENS));
        });
    }

    private static double meanByToken(List<RecordedRequest> samples, ToDoubleFunction<RecordedRequest> figure) {
        return samples.stream()
                        .mapToDouble(request -> figure.applyAsDouble(request) * (request.outputTokens() - 1))
                        .sum()
                / samples.stream()
                        .mapToDouble(request -> request.outputTokens() - 1)
                        .sum();
    }

    private double tokenMillis(RecordedRequest request) {
        return request.decodeMillis(overheadMillis) / (request.outputTokens() - 1);
    }

    private double usualTokenMillis(RecordedRequest request) {
        return Math.max(meanMillis / 4, meanMillis + millisPerRequest * (request.requestsThere() - meanRequests));
    }

    /** At least 1. */
    int of(RecordedRequest request) {
        if (request.wasWatched()) {
            return Math.max(1, request.outputTokens());
        }
        double tokenMillis = usualTokenMillis(request) * slownessByWorker.getOrDefault(request.worker(), 1.0);
        return 1 + (int) Math.min(Fields.MAX_TOKENS, Math.round(request.decodeMillis(overheadMillis) / tokenMillis));
    }
}
