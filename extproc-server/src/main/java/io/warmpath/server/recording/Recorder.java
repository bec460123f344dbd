package io.warmpath.server.recording;

import com.google.common.util.concurrent.RateLimiter;
import com.google.common.util.concurrent.Uninterruptibles;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.warmpath.api.QueueHints;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.RecordedBlocks;
import io.warmpath.log.FaultLog;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.RecordConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.runtime.Threads;
import io.warmpath.server.security.Secret;
import io.warmpath.time.Throttle;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records live traffic. Thread-safe. A request only hands over what it knows, and one thread does the rest. So a slow or
 * full disk costs lines of the recording, and never a request's time.
 */
public final class Recorder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);
    private static final long MAX_HELD_BYTES = 64 << 20;
    private static final long WRITE_EVERY_MILLIS = 250;
    private static final long PROBLEM_SHOWN_NANOS = Duration.ofMinutes(1).toNanos();

    /** Watching costs a message for each chunk, so only about this many responses a second are. */
    private static final int SAMPLES_PER_SECOND = 4;

    private static final double RATE_SMOOTHING = 0.1;

    private record Ended(RecordedRequest request, Ending ending) {}

    private record Trouble(String cause, long atNanos) {}

    private final RecordConfig settings;
    private final RecordingWriter writer;
    private final Counter lines;
    private final Queue<Ended> ended = new ConcurrentLinkedQueue<>();
    private final AtomicLong heldBytes = new AtomicLong();
    private final LongAdder begun = new LongAdder();
    /** For a burst that comes before the rate has been measured. */
    private final RateLimiter mostSamples = RateLimiter.create(4 * SAMPLES_PER_SECOND);

    private final Throttle warnings = new Throttle();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(Threads.named("record"));

    /** Only the writing thread changes it. */
    private volatile double requestsPerSecond;

    private volatile @Nullable Trouble trouble;

    /** One request that will be written when it ends. */
    public final class Entry {
        private final RecordedRequest request;
        private final boolean isSample;

        private Entry(RecordedRequest request, boolean isSample) {
            this.request = request;
            this.isSample = isSample;
        }

        /** Whether its response should be watched, for its first token and its length. */
        public boolean isSample() {
            return isSample;
        }

        /** Call once. */
        public void end(Ending ending) {
            ended.add(new Ended(request, ending));
        }
    }

    /** Throws {@link InvalidSettingException} if the file cannot be used. */
    @SuppressWarnings("FutureReturnValueIgnored") // the task is supervised
    public Recorder(
            RecordConfig settings,
            Supplier<ServerConfig> config,
            Pools pools,
            Observer observer,
            Secret secret,
            CollectorRegistry registry) {
        this.settings = settings;
        this.writer = new RecordingWriter(settings, config, pools, observer, secret);
        if (!secret.outlivesProcess()) {
            LOG.info(
                    "Without a WARMPATH_SECRET of 16 characters or more, this recording will share no prefix with those of other replicas or runs");
        }
        this.lines = Counter.build(
                        "warmpath_recorded_requests_total", "Requests for the recording, by what became of them.")
                .labelNames("result")
                .withoutExemplars()
                .register(registry);
        lines.labels("written");
        lines.labels("dropped");
        thread.scheduleAtFixedRate(
                () -> FaultLog.supervise(LOG, "Recording failed", this::writeEnded),
                WRITE_EVERY_MILLIS,
                WRITE_EVERY_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /** Returns null if the request is not to be recorded. */
    public @Nullable Entry begin(Decided decided, QueueHints hints, long sinceArrivalNanos) {
        RoutingDecision decision = decided.decision();
        if (decision.baseModel().isEmpty() || !isChosen(decision.conversation())) {
            return null;
        }
        RecordedRequest request =
                describe(decided, hints, 1000 * System.currentTimeMillis() - sinceArrivalNanos / 1000);
        if (heldBytes.addAndGet(request.heldBytes()) > MAX_HELD_BYTES) {
            heldBytes.addAndGet(-request.heldBytes());
            drop("the requests that are open or wait for the disk take over " + (MAX_HELD_BYTES >> 20) + " MiB");
            return null;
        }
        begun.increment();
        // By chance and not by the clock, which would favour the first request of each burst.
        return new Entry(
                request,
                ThreadLocalRandom.current().nextDouble() * requestsPerSecond < SAMPLES_PER_SECOND
                        && mostSamples.tryAcquire());
    }

    private boolean isChosen(long conversation) {
        double draw = conversation == 0
                ? ThreadLocalRandom.current().nextDouble()
                : new SplittableRandom(conversation).nextDouble();
        return draw < settings.conversationShare();
    }

    private static RecordedRequest describe(Decided decided, QueueHints hints, long arrivalMicros) {
        RoutingDecision decision = decided.decision();
        if (!(decision.placement() instanceof SplitPlacement placement)) {
            return new RecordedRequest(arrivalMicros, decided, hints, 0, 1, new long[0], 0);
        }
        PromptBlocks prompt = Objects.requireNonNull(placement.prompt());
        int blockSize = RecordedBlocks.blockSizeOf(prompt);
        int cached = decision.cachedTokens();
        double seconds = decision.scores().get(0).queueSeconds()
                + placement
                        .decodeWorker()
                        .load()
                        .prefillSeconds(Math.max(0, prompt.promptTokens() - cached), cached, System.nanoTime());
        return new RecordedRequest(
                arrivalMicros,
                decided,
                hints,
                prompt.promptTokens(),
                blockSize,
                new RecordedBlocks(blockSize).select(prompt.keys()),
                seconds);
    }

    private void writeEnded() {
        // Rises at once, so that a burst is not all watched.
        double latest = (double) begun.sumThenReset() * 1000 / WRITE_EVERY_MILLIS;
        double before = requestsPerSecond;
        requestsPerSecond = Math.max(latest / 2, before + RATE_SMOOTHING * (latest - before));
        writer.detectExternalChange();
        for (Ended next = ended.poll(); next != null; next = ended.poll()) {
            heldBytes.addAndGet(-next.request().heldBytes());
            try {
                writer.write(next.request(), next.ending());
                lines.labels("written").inc();
            } catch (IOException e) {
                drop(e.toString());
            }
        }
    }

    private void drop(String cause) {
        lines.labels("dropped").inc();
        trouble = new Trouble(cause, System.nanoTime());
        if (warnings.tryPass(PROBLEM_SHOWN_NANOS, System.nanoTime())) {
            LOG.warn("The recording in {} is losing requests: {}. They are still served.", settings.file(), cause);
        }
    }

    /** Why requests were lost in the last minute; null if none were. */
    public @Nullable String problem() {
        Trouble last = trouble;
        return last != null && System.nanoTime() - last.atNanos() < PROBLEM_SHOWN_NANOS ? last.cause() : null;
    }

    @Override
    public void close() {
        thread.execute(() -> {
            try (writer) {
                writeEnded();
            } catch (IOException e) {
                LOG.warn("The recording in {} lacks its end: {}", settings.file(), e.toString());
            }
        });
        thread.shutdown();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(thread, 5, TimeUnit.SECONDS)) {
            LOG.warn("The recording in {} lacks its end, since the disk is too slow", settings.file());
        }
    }
}
