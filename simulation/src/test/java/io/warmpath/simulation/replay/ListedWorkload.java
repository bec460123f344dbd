package io.warmpath.simulation.replay;

import io.warmpath.api.QueueHints;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import io.warmpath.simulation.trace.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Requests written out in a test. Their times ignore the rate. */
final class ListedWorkload implements Workload {
    static final int TOKENS_PER_ID = 64;

    private final List<TraceRequest> requests = new ArrayList<>();
    int read;

    ListedWorkload add(List<Long> after, long delayMillis, int outputTokens, long... ids) {
        TracePrompt prompt = new TracePrompt(ids.length * TOKENS_PER_ID, ids, TOKENS_PER_ID);
        requests.add(new TraceRequest(
                requests.size(), after, delayMillis * 1_000_000, prompt, outputTokens, null, QueueHints.NONE));
        return this;
    }

    ListedWorkload at(long millis, int outputTokens, long... ids) {
        return add(List.of(), millis, outputTokens, ids);
    }

    Scenario on(String... groups) {
        List<WorkerSpec> workers = Stream.of(groups)
                .flatMap(group -> WorkerGroup.parse(group).stream())
                .toList();
        return new Scenario(this, new OfferedLoad.Rate(1), workers, List.of(), 1);
    }

    @Override
    public String name() {
        return "listed";
    }

    @Override
    public long requests() {
        return requests.size();
    }

    @Override
    public double naturalRate() {
        return 1;
    }

    @Override
    public Trace open(double requestsPerSecond) {
        read = 0;
        return () -> read < requests.size() ? requests.get(read++) : null;
    }
}
