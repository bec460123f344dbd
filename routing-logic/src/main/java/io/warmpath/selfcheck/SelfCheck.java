package io.warmpath.selfcheck;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerTokenizer;
import io.warmpath.picker.PickResult;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.time.TimeSource;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Picks the few requests whose predictions are compared with the engine's own account. Thread-safe.
 *
 * <p>Watching a response costs a message for each chunk, so normally one request in 32 is sampled on each worker, at most
 * every five seconds and at least once a minute. A worker is sampled every second while it is new, or when its last
 * comparison went against the earlier ones. A worker of unusual speed is sampled every five seconds, or its estimate would
 * fade into the mean. New and unusual workers share an allowance of 32 samples, which one request in 32 refills, or a
 * large or quiet pool would have most of its responses watched. With the check off, samples are still watched, to time the worker.
 */
public final class SelfCheck {
    private static final long EAGER_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long SETTLED_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long LONGEST_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int SETTLED_ONE_IN = 32;
    private static final int SAMPLES_TO_SETTLE = 8;

    private static final int MAX_CREDIT = 32 * SETTLED_ONE_IN;
    private static final int MAX_COPIES = 8;
    private static final int MAX_COPY_BYTES = 2 << 20;

    private final TimeSource time;
    private final Executor executor;
    private final WorkerTokenizer workerTokenizer;

    /** Each request adds one, and a sample of a new or unusual worker costs {@link #SETTLED_ONE_IN}. */
    private final AtomicInteger credit = new AtomicInteger(MAX_CREDIT);

    private final Semaphore copies = new Semaphore(MAX_COPIES);
    private final LoadingCache<Worker, WorkerChecks> byWorker =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build(worker -> new WorkerChecks());

    public SelfCheck(TimeSource time, Executor executor, WorkerTokenizer workerTokenizer) {
        this.time = time;
        this.executor = executor;
        this.workerTokenizer = workerTokenizer;
    }

    public WorkerChecks of(Worker worker) {
        return byWorker.get(worker);
    }

    /**
     * Makes the request a sample, if one is due.
     *
     * @param compares false to time the worker and check nothing
     * @param body null if the prompt came as tokens, or may not be sent to the worker
     */
    public @Nullable Sample sample(
            PickResult pick, boolean compares, @Nullable RequestFormat format, @Nullable ByteBuffer body) {
        Worker worker = pick.worker();
        WorkerChecks checks = of(worker);
        if (!isDue(worker, checks, time.nanoTime())) {
            return null;
        }
        boolean comparesHit = compares && pick.blocks().degradedReason() == null;
        PickResult.EventMatch predicted = comparesHit ? pick.byEvents() : null;
        Sample sample = new Sample(
                worker, checks, predicted == null ? null : new HitCheck(worker, checks, pick.blocks(), predicted));
        TokenSource tokens = worker.profile().tokens();
        if (comparesHit && tokens instanceof TokenSource.Remote) {
            sample.takeAsGiven(pick.blocks().promptTokens());
        } else if (compares && format != null && body != null && tokens instanceof TokenSource.Local local) {
            compareTokens(sample, worker, local.encoder(), format, body);
        }
        return sample;
    }

    private boolean isDue(Worker worker, WorkerChecks checks, long nowNanos) {
        boolean hasCredit = credit.updateAndGet(before -> Math.min(MAX_CREDIT, before + 1)) >= SETTLED_ONE_IN;
        boolean isNew = checks.samples.passes() < SAMPLES_TO_SETTLE;
        if (checks.inDoubt()) {
            return checks.samples.tryPass(EAGER_NANOS, nowNanos);
        } else if (!hasCredit || !(isNew || worker.load().hasUnusualSpeed(nowNanos))) {
            return checks.samples.tryPass(SETTLED_NANOS, SETTLED_ONE_IN, LONGEST_NANOS, nowNanos);
        }
        boolean due = checks.samples.tryPass(isNew ? EAGER_NANOS : SETTLED_NANOS, nowNanos);
        credit.addAndGet(due ? -SETTLED_ONE_IN : 0);
        return due;
    }

    /**
     * For a request that has waited in a queue: a sample that only times its worker. The queue moves at the learned
     * speed, which therefore has to be fresh, and the long prompts that wait are the best measure of it.
     */
    public @Nullable Sample timing(Worker worker, boolean evenIfNotDue) {
        WorkerChecks checks = of(worker);
        return checks.timings.tryPass(EAGER_NANOS, time.nanoTime()) || evenIfNotDue
                ? new Sample(worker, checks, null)
                : null;
    }

    /** Works on a copy, and tokenizes again, so that the request neither waits nor keeps its bytes. */
    @SuppressWarnings("FutureReturnValueIgnored") // a failed comparison is no evidence
    private void compareTokens(
            Sample sample, Worker worker, PromptEncoder encoder, RequestFormat format, ByteBuffer body) {
        if (body.remaining() > MAX_COPY_BYTES || !copies.tryAcquire()) {
            return;
        }
        byte[] copy = new byte[body.remaining()];
        body.duplicate().get(copy);
        CompletableFuture.completedFuture(copy)
                .thenComposeAsync(bytes -> encodeAndAsk(sample, worker, encoder, format, bytes), executor)
                .whenComplete((compared, failure) -> copies.release());
    }

    private CompletableFuture<Void> encodeAndAsk(
            Sample sample, Worker worker, PromptEncoder encoder, RequestFormat format, byte[] body) {
        int[] ours;
        boolean mayUseTokenizeApi = true;
        try {
            long giveUpNanos = time.nanoTime() + EAGER_NANOS;
            ParsedRequest request = ParsedRequest.parse(format, body, 0, body.length);
            mayUseTokenizeApi = worker.profile().engine().tokenizesAsItServes(request);
            Prompt prompt = encoder.encode(
                    request, worker.profile().engine(), time.now(), () -> time.nanoTime() - giveUpNanos >= 0);
            if (!prompt.exact() || prompt.matchable() != prompt.totalTokens()) {
                return CompletableFuture.completedFuture(null); // media and batches have no one sequence to compare
            }
            ours = Arrays.copyOf(prompt.ids(), prompt.length());
        } catch (UnreadableRequestException e) {
            ours = new int[0]; // a disagreement only if the worker can read it
        }
        int[] predicted = ours;
        sample.predicted(predicted.length);
        return workerTokenizer
                .tokenize(worker.id(), format, ByteBuffer.wrap(body), mayUseTokenizeApi)
                .thenAccept(theirs -> sample.compareIds(predicted, theirs));
    }
}
