package io.warmpath.router;

import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RequestFormat;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.time.TimeSource;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Picks the few requests whose predictions are compared with the engine's own account. Thread-safe.
 *
 * <p>Each worker gives a sample every second while it is new or its verdict is in doubt, and after that one
 * request in 32, between five seconds and a minute apart. Watching a response costs a message per chunk, which is why
 * there are no more. A worker of unusual speed gives one every five seconds, or its speed would fade into the mean.
 * With the check off, samples are still watched, to time the worker.
 */
final class SelfCheck {
    private static final long EAGER_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long SETTLED_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long LONGEST_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int SETTLED_ONE_IN = 32;
    private static final int SAMPLES_TO_SETTLE = 8;

    private static final int MAX_COPIES = 8;
    private static final int MAX_COPY_BYTES = 2 << 20;

    private final boolean enabled;
    private final TimeSource scheduler;
    private final Executor heavyWork;
    private final WorkerTokenizer workerTokenizer;

    private final Semaphore copies = new Semaphore(MAX_COPIES);

    SelfCheck(boolean enabled, TimeSource scheduler, Executor heavyWork, WorkerTokenizer workerTokenizer) {
        this.enabled = enabled;
        this.scheduler = scheduler;
        this.heavyWork = heavyWork;
        this.workerTokenizer = workerTokenizer;
    }

    /** The sample that this request is, if it is one. */
    @Nullable
    Sample sample(Choice choice, RequestFormat format, ByteBuffer body) {
        Sample sample = sample(choice);
        Worker worker = choice.offer().worker();
        if (sample != null && enabled && worker.profile().tokens() instanceof TokenSource.Local local) {
            compareTokens(sample, worker, local.encoder(), format, body);
        }
        return sample;
    }

    /** The same, for a request that has no body to compare. */
    @Nullable
    Sample sample(Choice choice) {
        Worker worker = choice.offer().worker();
        boolean eager = worker.samples().passes() < SAMPLES_TO_SETTLE
                || worker.agreements().inDoubt();
        long now = scheduler.nanoTime();
        boolean byTimeAlone = eager || worker.load().hasUnusualSpeed(now);
        boolean due = byTimeAlone
                ? worker.samples().tryPass(eager ? EAGER_NANOS : SETTLED_NANOS, now)
                : worker.samples().tryPass(SETTLED_NANOS, SETTLED_ONE_IN, LONGEST_NANOS, now);
        if (!due) {
            return null;
        }
        boolean wholePrompt = choice.offer().ticket().shortfall() == null;
        Sample sample = new Sample(worker, enabled && wholePrompt ? choice.cachedByEvents() : OptionalInt.empty());
        if (enabled && wholePrompt && worker.profile().tokens() instanceof TokenSource.Remote) {
            sample.takeAsGiven(choice.offer().ticket().promptTokens());
        }
        return sample;
    }

    /**
     * For a request that has waited in a queue: a sample that only times its worker. The queue moves at the learned
     * speed, which therefore has to be fresh, and the long prompts that wait are the best measure of it.
     */
    @Nullable
    Sample timing(Choice choice) {
        Worker worker = choice.offer().worker();
        return worker.timings().tryPass(EAGER_NANOS, scheduler.nanoTime())
                ? new Sample(worker, OptionalInt.empty())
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
                .thenComposeAsync(bytes -> encodeAndAsk(sample, worker, encoder, format, bytes), heavyWork)
                .whenComplete((compared, failure) -> copies.release());
    }

    private CompletableFuture<Void> encodeAndAsk(
            Sample sample, Worker worker, PromptEncoder encoder, RequestFormat format, byte[] body) {
        int[] ours;
        try {
            long giveUpNanos = scheduler.nanoTime() + EAGER_NANOS;
            Prompt prompt = encoder.encode(
                    ParsedRequest.parse(format, body, 0, body.length),
                    worker.profile().engine(),
                    scheduler.now(),
                    () -> scheduler.nanoTime() - giveUpNanos >= 0);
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
                .tokenize(worker.id(), format, ByteBuffer.wrap(body))
                .thenAccept(theirs -> sample.compareIds(predicted, theirs));
    }
}
