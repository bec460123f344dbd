package io.warmpath.e2e.faults;

import static java.util.stream.Collectors.joining;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** One schedule, played on workers of its own, which are a pool with a host name. */
final class Trial implements AutoCloseable {
    private static final Duration CLIENTS_PATIENCE = Duration.ofSeconds(4);

    final Schedule schedule;
    private final String pool;
    private final List<FaultyWorker> workers = new ArrayList<>();
    private final AtomicInteger served = new AtomicInteger();

    Trial(Schedule schedule, String arm) throws IOException {
        this.schedule = schedule;
        this.pool = arm + "-" + schedule.seed();
        for (int i = 0; i < schedule.models() * (schedule.workersPerModel() + schedule.prefillersPerModel()); i++) {
            workers.add(new FaultyWorker(
                    "model-" + i % schedule.models(),
                    i >= schedule.models() * schedule.workersPerModel(),
                    schedule.seed() * 100L + i));
        }
    }

    String poolEntry() {
        return "  %s:\n    host: %s.test\n    workers:\n%s"
                .formatted(
                        pool,
                        pool,
                        workers.stream().map(worker -> worker.entry().indent(4)).collect(joining()));
    }

    List<String> names() {
        return workers.stream()
                .flatMap(worker -> worker.server.names().stream())
                .toList();
    }

    /** The result is done when every request has ended. */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<?> play(Client gateway, ScheduledExecutorService clock, Executor clients) {
        List<CompletableFuture<?>> all = new ArrayList<>();
        for (Schedule.Episode episode : schedule.episodes()) {
            FaultyWorker worker = workers.get(episode.worker());
            clock.schedule(
                    () -> suffer(worker, episode.fault(), episode.share()),
                    episode.fromMillis(),
                    TimeUnit.MILLISECONDS);
            clock.schedule(() -> suffer(worker, Fault.NONE, 0), episode.toMillis(), TimeUnit.MILLISECONDS);
        }
        for (Schedule.Request request : schedule.requests()) {
            Executor due =
                    task -> clock.schedule(() -> clients.execute(task), request.atMillis(), TimeUnit.MILLISECONDS);
            all.add(CompletableFuture.runAsync(() -> send(request, gateway, clock), due));
        }
        return CompletableFuture.allOf(all.toArray(CompletableFuture[]::new));
    }

    private static void suffer(FaultyWorker worker, Fault fault, double share) {
        try {
            worker.suffer(fault, share);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(Schedule.Request request, Client gateway, ScheduledExecutorService clock) {
        String history = ("conversation " + request.conversation() + " ").repeat(150);
        String body = new Conversation("model-" + request.model(), history, 20)
                .request()
                .put("stream", request.streams())
                .toString();
        try (Connection connection = gateway.connect()) {
            clock.schedule(
                    () -> {
                        connection.close();
                        return null;
                    },
                    CLIENTS_PATIENCE.toMillis(),
                    TimeUnit.MILLISECONDS);
            connection.write(
                    "POST %s HTTP/1.1\r\nhost: %s.test\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
                            .formatted(Client.CHAT, pool, body.length(), body));
            String answer = connection.body();
            if (connection.status() == 200
                    && !answer.contains("error")
                    && (!request.streams() || answer.endsWith(FaultyWorker.DONE))) {
                served.incrementAndGet();
            }
        } catch (IOException cutOffOrTooLate) {
            // It is not counted as served.
        }
    }

    int failed() {
        return schedule.requests().size() - served.get();
    }

    int misplaced() {
        return workers.stream().mapToInt(worker -> worker.misplaced.get()).sum();
    }

    @Override
    public void close() {
        workers.forEach(FaultyWorker::close);
    }
}
