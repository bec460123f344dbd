package io.warmpath.simulation.workload;

import io.warmpath.api.QueueHints;
import io.warmpath.simulation.trace.Sessions;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import io.warmpath.simulation.trace.Workload;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongFunction;

/** Traffic made from a seed. Its length, its rate and its number of tenants follow the size of the fleet. */
public record GeneratedWorkload(Kind kind, int workers, long seed) implements Workload {
    private static final int FEWEST_REQUESTS = 8_000;
    private static final int TENANTS_PER_WORKER = 150;
    private static final double HOT_SHARE = 0.8;
    private static final int HOT_DOCUMENTS = 5;
    private static final int MEDIAN_OUTPUT_TOKENS = 150;

    /** The shapes of traffic. */
    public enum Kind {
        /** See {@link AgentSessions}. */
        AGENTS(1000),
        /** A long prefix for each of many tenants, a few of them busy, then a question. */
        TENANTS(400),
        /** Most requests ask about one long document, which changes now and then. */
        HOT_PREFIX(1000),
        /** Nothing is shared. */
        NO_REUSE(400);

        /** More where requests are cheap, so that a replay at full load lasts long enough to settle. */
        private final int requestsPerWorker;

        Kind(int requestsPerWorker) {
            this.requestsPerWorker = requestsPerWorker;
        }

        public static Optional<Kind> named(String label) {
            return Arrays.stream(values())
                    .filter(kind -> kind.label().equalsIgnoreCase(label))
                    .findFirst();
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    @Override
    public String name() {
        return kind.label();
    }

    @Override
    public long requests() {
        return Math.max(FEWEST_REQUESTS, (long) kind.requestsPerWorker * workers);
    }

    @Override
    public double naturalRate() {
        return 3.0 * workers;
    }

    @Override
    public Trace open(double rate) {
        Draws draws = new Draws(seed);
        return switch (kind) {
            case AGENTS -> new AgentSessions(draws, rate);
            case TENANTS -> singleTurns(draws, rate, number -> tenantPrompt(draws));
            case HOT_PREFIX -> singleTurns(draws, rate, number -> hotPrompt(draws, number));
            case NO_REUSE -> singleTurns(draws, rate, number -> draws.append(Draws.EMPTY, draws.length(2_000)));
        };
    }

    /** A request that waits for no other is a session of its own. The seed is the workload's. */
    @Override
    public Sessions sessions(long unused) {
        Trace trace = open(naturalRate());
        return trace instanceof Sessions sessions ? sessions : () -> List.of(Objects.requireNonNull(trace.next()));
    }

    /** Endless requests that arrive independently and wait for no other. */
    private static Trace singleTurns(Draws draws, double rate, LongFunction<TracePrompt> promptByNumber) {
        return new Trace() {
            private long number;
            private long nanos;

            @Override
            public TraceRequest next() {
                nanos += draws.gapNanos(1 / rate);
                TracePrompt prompt = promptByNumber.apply(number);
                int outputTokens = draws.length(MEDIAN_OUTPUT_TOKENS);
                return new TraceRequest(number++, List.of(), nanos, prompt, outputTokens, null, QueueHints.NONE);
            }
        };
    }

    private TracePrompt tenantPrompt(Draws draws) {
        int tenant = draws.popular(TENANTS_PER_WORKER * workers);
        return draws.append(draws.shared(tenant, 2_000, 10_000), draws.length(500));
    }

    private TracePrompt hotPrompt(Draws draws, long number) {
        TracePrompt document = draws.chance(HOT_SHARE)
                ? draws.shared(number * HOT_DOCUMENTS / requests(), 16_000, 16_000)
                : Draws.EMPTY;
        return draws.append(document, draws.length(800));
    }
}
