package io.warmpath.simulation.bench;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Sequence;
import io.warmpath.simulation.engine.Tokens;
import io.warmpath.simulation.engine.UntimedCache;
import io.warmpath.simulation.replay.TraceTokens;
import io.warmpath.time.Throttle;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Plays a corpus through the real reserve, prefill-complete and free path, on the calling thread, which also keeps the
 * workers' caches. Each lane runs one request at a time, on a schedule in trace time that ignores where requests go.
 *
 * <p>At a fixed rate, trace time follows the clock. In saturation it moves on whenever the router has room.
 */
public final class SelectionBench {
    private static final long IDLE_NANOS = 100_000;
    private static final long SAMPLE_NANOS = Duration.ofMillis(100).toNanos();
    private static final long LAST_ANSWER_NANOS = Duration.ofSeconds(5).toNanos();

    /** Events hold tokens, so past this the harness waits rather than fill memory. */
    private static final long MAX_BACKLOG = 200_000;

    private record Step(long traceNanos, Runnable action) {}

    private final BenchSettings settings;
    private final Corpus corpus;
    private final MeasuredRouter router;
    private final BenchResult result;
    private final UntimedCache[] caches;
    private final PriorityQueue<Step> schedule = new PriorityQueue<>(Comparator.comparingLong(Step::traceNanos));
    private final Queue<Runnable> answers = new ConcurrentLinkedQueue<>();
    private final AtomicInteger deciding = new AtomicInteger();

    /** Trace time for each unit of real time, at a fixed rate. */
    private final double speed;

    private final long startNanos;
    private final long opensNanos;
    private final long closesNanos;
    private long traceNanos;
    private long plays;

    public static BenchResult run(BenchSettings settings, Corpus corpus) {
        try (MeasuredRouter router = new MeasuredRouter(settings)) {
            return new SelectionBench(settings, corpus, router).play();
        }
    }

    private SelectionBench(BenchSettings settings, Corpus corpus, MeasuredRouter router) {
        this.settings = settings;
        this.corpus = corpus;
        this.router = router;
        this.result = new BenchResult(settings);
        EngineSpec spec = EngineSpec.DEFAULT.withCache(BenchSettings.BLOCK_SIZE, settings.blocks());
        this.caches = IntStream.range(0, settings.workers())
                .mapToObj(i -> new UntimedCache(spec, i))
                .toArray(UntimedCache[]::new);
        double meanNanos = corpus.meanNanos();
        this.speed = settings.rate() * meanNanos / 1e9 / settings.lanes();
        for (int lane = 0; lane < settings.lanes(); lane++) {
            at((long) (meanNanos * lane / settings.lanes()), () -> arrive(Collections.emptyIterator()));
        }
        this.startNanos = System.nanoTime();
        this.opensNanos = startNanos + settings.warmUp().toNanos();
        this.closesNanos = opensNanos + settings.window().toNanos();
    }

    private BenchResult play() {
        driveUntil(opensNanos, () -> true);
        long cpuBefore = othersCpuNanos();
        result.heldBackNanos = 0;
        result.peakBacklog = 0;
        result.peakWaiting = 0;
        driveUntil(closesNanos, () -> true);
        result.cpuNanos = othersCpuNanos() - cpuBefore;
        long patience = LAST_ANSWER_NANOS
                + (settings.admission().isOn()
                        ? settings.admission().longestWait().toNanos()
                        : 0);
        driveUntil(closesNanos + patience, () -> result.booked + result.rejected < result.offered || isBehind());
        return result;
    }

    private boolean isBehind() {
        return !settings.saturates()
                && !schedule.isEmpty()
                && realNanos(schedule.element().traceNanos()) - closesNanos < 0;
    }

    /** The whole process but this thread, so with the collector and the compiler. */
    private static long othersCpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos()
                - ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    private void driveUntil(long endNanos, BooleanSupplier goesOn) {
        Throttle samples = new Throttle();
        for (long now = System.nanoTime(); now - endNanos < 0 && goesOn.getAsBoolean(); ) {
            boolean starved = deciding.get() == 0;
            step(now);
            result.peakBacklog = Math.max(result.peakBacklog, router.backlog());
            if (settings.admission().isOn() && samples.tryPass(SAMPLE_NANOS, now)) {
                result.peakWaiting = Math.max(result.peakWaiting, router.waiting());
            }
            long before = now;
            now = System.nanoTime();
            result.heldBackNanos += starved && now - closesNanos < 0 ? now - before : 0;
        }
    }

    private void step(long nowNanos) {
        Runnable answer = answers.poll();
        Step next = schedule.peek();
        if (answer != null) {
            answer.run();
        } else if (next != null && router.backlog() < MAX_BACKLOG && isDue(next, nowNanos)) {
            traceNanos = schedule.remove().traceNanos();
            next.action().run();
        } else {
            LockSupport.parkNanos(IDLE_NANOS);
        }
    }

    private boolean isDue(Step step, long nowNanos) {
        return settings.saturates()
                ? deciding.get() < settings.inFlight()
                : nowNanos - realNanos(step.traceNanos()) >= 0;
    }

    private long realNanos(long trace) {
        return startNanos + (long) ((double) trace / speed);
    }

    /** When the current step should have run. */
    private long dueNanos() {
        return settings.saturates() ? System.nanoTime() : realNanos(traceNanos);
    }

    private void at(long trace, Runnable action) {
        schedule.add(new Step(trace, action));
    }

    private void arrive(Iterator<Corpus.Turn> play) {
        Iterator<Corpus.Turn> current =
                play.hasNext() ? play : corpus.play(plays++).iterator();
        new Exchange(current.next(), current).send();
    }

    private static double millis(long nanos) {
        return (double) nanos / 1e6;
    }

    /** One request, from its arrival to its end. */
    private final class Exchange {
        private final Corpus.Turn turn;
        private final Iterator<Corpus.Turn> rest;
        private final long arrivalTrace = traceNanos;
        private final long arrivalNanos = dueNanos();
        private final boolean measured = arrivalNanos - opensNanos >= 0 && arrivalNanos - closesNanos < 0;
        private final Tokens tokens;

        Exchange(Corpus.Turn turn, Iterator<Corpus.Turn> rest) {
            this.turn = turn;
            this.rest = rest;
            this.tokens = new TraceTokens(turn.request());
        }

        void send() {
            if (measured) {
                result.offered++;
                result.requestLateness.add(millis(System.nanoTime() - arrivalNanos));
            }
            deciding.incrementAndGet();
            RouteRequest prompt = RouteRequest.ofTokens(
                            tokens.copy(0, turn.request().prompt().tokens()))
                    .queuedBy(turn.request().hints(), longest -> {});
            router.submit(prompt, deciding::decrementAndGet, decision -> {
                long decidedNanos = System.nanoTime();
                answers.add(() -> decided(decision, decidedNanos));
            });
        }

        private void decided(Decision decision, long decidedNanos) {
            Placement placement = decision.placement();
            long waited = decision.waited().toNanos();
            if (measured) {
                result.admission.add(millis(decidedNanos - waited - arrivalNanos));
                result.queueWait.add(millis(waited));
                result.lastAnswerNanos = Math.max(result.lastAnswerNanos, decidedNanos - waited - opensNanos);
                result.booked += placement == null ? 0 : 1;
                result.rejected += placement == null ? 1 : 0;
            }
            // A slow decision does not move the schedule, or overload would hide itself. A wait in a class does.
            long startTrace = settings.saturates()
                    ? Math.max(arrivalTrace, traceNanos)
                    : arrivalTrace + (long) ((double) waited * speed);
            if (placement == null) {
                at(startTrace + turn.prefillNanos() + turn.decodeNanos(), () -> arrive(rest));
            } else {
                at(startTrace + turn.prefillNanos(), () -> firstOutput(placement));
            }
        }

        private void firstOutput(Placement placement) {
            int worker = Integer.parseInt(placement.address());
            int promptTokens = turn.request().prompt().tokens();
            Sequence sequence =
                    new Sequence(tokens, promptTokens, turn.request().outputTokens(), null, unused -> {});
            boolean fits = caches[worker].prefill(sequence);
            if (measured) {
                result.promptTokens += promptTokens;
                result.cachedTokens += sequence.cachedTokens();
                result.unfitting += fits ? 0 : 1;
            }
            acted(worker, placement::firstOutput);
            at(traceNanos + turn.decodeNanos(), () -> {
                if (fits) {
                    caches[worker].complete(sequence);
                }
                acted(worker, placement::close);
                arrive(rest);
            });
        }

        private void acted(int worker, Runnable report) {
            if (measured) {
                result.engineLateness.add(millis(System.nanoTime() - dueNanos()));
            }
            router.publish(worker, caches[worker].takeEvents());
            router.report(report);
        }
    }
}
