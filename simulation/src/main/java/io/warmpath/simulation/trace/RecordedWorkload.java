package io.warmpath.simulation.trace;

import io.warmpath.hashing.RecordedBlocks;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A recording's requests as traffic. A turn waits for the one before it and then for the recorded pause, unless the two
 * overlapped. Another rate moves the starts of conversations together or apart, and leaves their pauses.
 */
public final class RecordedWorkload implements Workload {
    /** A longer silence is taken for a time without recording. */
    private static final double LONGEST_GAP_MILLIS = 5 * 60_000;

    private static final int NONE = -1;

    private final Recording recording;
    private final List<RecordedRequest> requests;
    private final double overheadMillis;
    private final OutputLengths outputs;
    private final double[] arrivalMillis;
    private final int[] previous;
    private final int[] next;

    public RecordedWorkload(Recording recording) {
        this.recording = recording;
        this.requests = recording.requests();
        this.overheadMillis = overheadOf(requests);
        this.outputs = new OutputLengths(requests, overheadMillis);
        this.arrivalMillis = new double[requests.size()];
        this.previous = new int[requests.size()];
        this.next = new int[requests.size()];
        Arrays.fill(previous, NONE);
        Arrays.fill(next, NONE);
        Map<String, Integer> latestTurns = new HashMap<>();
        for (int i = 0; i < requests.size(); i++) {
            RecordedRequest request = requests.get(i);
            arrivalMillis[i] = i == 0
                    ? 0
                    : arrivalMillis[i - 1]
                            + Math.min(
                                    LONGEST_GAP_MILLIS,
                                    request.arrivalMillis()
                                            - requests.get(i - 1).arrivalMillis());
            Integer earlier = request.conversation() == null ? null : latestTurns.put(request.conversation(), i);
            if (earlier != null && requests.get(earlier).promptTokens() < request.promptTokens()) {
                previous[i] = earlier;
                next[earlier] = i;
            }
        }
    }

    /** An engine sends a stream's headers before it begins. Behind a sidecar they come later, and tell nothing. */
    private static double overheadOf(List<RecordedRequest> requests) {
        double[] millis = requests.stream()
                .filter(request -> request.headersMillis() - request.queueMillis()
                        < 0.8 * (request.firstTokenMillis() - request.queueMillis()))
                .mapToDouble(request -> Math.max(0, request.headersMillis() - request.queueMillis()))
                .sorted()
                .toArray();
        return millis.length == 0 ? 0 : millis[millis.length / 2];
    }

    public Recording recording() {
        return recording;
    }

    @Override
    public String name() {
        return recording.name();
    }

    @Override
    public long requests() {
        return requests.size();
    }

    @Override
    public double naturalRate() {
        return recordedRate() / recording.conversationShare();
    }

    private double recordedRate() {
        return requests.size() / Math.max(1, arrivalMillis[requests.size() - 1] / 1000);
    }

    @Override
    public Duration overhead() {
        return Duration.ofNanos(Math.round(overheadMillis * 1e6));
    }

    /** By their numbers in a trace at that rate. */
    public List<RecordedRequest> inOrder(double requestsPerSecond) {
        return Arrays.stream(orderOf(dueMillis(requestsPerSecond)))
                .mapToObj(requests::get)
                .toList();
    }

    private double[] dueMillis(double requestsPerSecond) {
        double[] due = new double[requests.size()];
        for (int i = 0; i < due.length; i++) {
            due[i] = previous[i] == NONE
                    ? arrivalMillis[i] * recordedRate() / requestsPerSecond
                    : due[previous[i]] + (arrivalMillis[i] - arrivalMillis[previous[i]]);
        }
        return due;
    }

    private static int[] orderOf(double[] due) {
        return IntStream.range(0, due.length)
                .boxed()
                .sorted(Comparator.comparingDouble(i -> due[i]))
                .mapToInt(i -> i)
                .toArray();
    }

    @Override
    public Trace open(double requestsPerSecond) {
        double[] due = dueMillis(requestsPerSecond);
        int[] order = orderOf(due);
        long[] numbers = new long[order.length];
        for (int number = 0; number < order.length; number++) {
            numbers[order[number]] = number;
        }
        Iterator<TraceRequest> trace = Arrays.stream(order)
                .mapToObj(i -> {
                    double pauseMillis = previous[i] == NONE
                            ? NONE
                            : due[i]
                                    - due[previous[i]]
                                    - requests.get(previous[i]).totalMillis();
                    RecordedRequest request = requests.get(i);
                    return new TraceRequest(
                            numbers[i],
                            pauseMillis < 0 ? List.of() : List.of(numbers[previous[i]]),
                            Math.round((pauseMillis < 0 ? due[i] : pauseMillis) * 1e6),
                            promptOf(i),
                            outputs.of(request),
                            request.conversation(),
                            request.hints());
                })
                .iterator();
        return () -> trace.hasNext() ? trace.next() : null;
    }

    /** The next turn names this one's last tokens, and its answer too as far as a worker was seen to hold that. */
    private TracePrompt promptOf(int i) {
        RecordedRequest request = requests.get(i);
        RecordedBlocks blocks = new RecordedBlocks(request.blockSize());
        RecordedRequest following = next[i] == NONE ? null : requests.get(next[i]);
        if (following == null || !request.isExtendedBy(following)) {
            return new TracePrompt(request.promptTokens(), blocks.expand(request.ids()), request.blockSize());
        }
        return new TracePrompt(request.promptTokens(), new long[0], request.blockSize())
                .continuedBy(
                        blocks.expand(following.ids()), Math.max(0, following.longestHit() - request.promptTokens()));
    }
}
