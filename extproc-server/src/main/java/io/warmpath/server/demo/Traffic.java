package io.warmpath.server.demo;

import io.warmpath.server.demo.Results.Answer;
import io.warmpath.simulation.workload.ChatTurn;
import io.warmpath.simulation.workload.ChatWorkload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Sends scripted turns when they are due, whether or not earlier ones have been answered. */
final class Traffic {
    private static final Duration PROGRESS_PERIOD = Duration.ofSeconds(4);
    private static final Duration LAST_ANSWER_TIMEOUT = Duration.ofSeconds(60);

    private final ChatClient client;
    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable Exception> firstFailure = new AtomicReference<>();

    private Traffic(ChatClient client) {
        this.client = client;
    }

    /**
     * @param progress is given the time passed and the results so far, every few seconds and at the end
     * @throws IOException if any request fails, since the rest would no longer be comparable with another run
     */
    static Results send(
            ChatClient client, ChatWorkload workload, Duration length, BiConsumer<Duration, Results> progress)
            throws IOException, InterruptedException {
        Traffic traffic = new Traffic(client);
        ExecutorService senders = Executors.newCachedThreadPool();
        try {
            long startNanos = System.nanoTime();
            Duration nextProgress = PROGRESS_PERIOD;
            while (true) {
                ChatTurn turn = workload.next();
                if (turn.due().compareTo(length) >= 0) {
                    break;
                }
                TimeUnit.NANOSECONDS.sleep(turn.due().toNanos() - (System.nanoTime() - startNanos));
                senders.execute(() -> traffic.ask(turn));
                traffic.requireNoFailure();
                if (turn.due().compareTo(nextProgress) >= 0) {
                    progress.accept(nextProgress, traffic.results());
                    nextProgress = nextProgress.plus(PROGRESS_PERIOD);
                }
            }
            senders.shutdown();
            if (!senders.awaitTermination(LAST_ANSWER_TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                throw new IOException("a request had no answer after " + LAST_ANSWER_TIMEOUT.toSeconds() + " s");
            }
            traffic.requireNoFailure();
            progress.accept(length, traffic.results());
            return traffic.results();
        } finally {
            senders.shutdownNow();
        }
    }

    private void ask(ChatTurn turn) {
        try {
            answers.add(client.ask(turn));
        } catch (IOException | InterruptedException | RuntimeException e) {
            firstFailure.compareAndSet(null, e);
        }
    }

    private void requireNoFailure() throws IOException {
        Exception failure = firstFailure.get();
        if (failure != null) {
            String cause = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
            throw new IOException("a request through Envoy failed: " + cause, failure);
        }
    }

    private Results results() {
        return new Results(List.copyOf(answers));
    }
}
