package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Clients that chat without a pause, to workers that stream each request back. Closing fails if any request did. */
public final class SteadyTraffic implements AutoCloseable {
    private static final int CLIENTS = 6;

    private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    private final List<Future<?>> clients = new ArrayList<>();
    private final AtomicInteger answered = new AtomicInteger();
    private volatile boolean running = true;

    public SteadyTraffic(Client client, ScriptedWorkers workers) {
        workers.answerWith(call -> {
            String request = new String(call.body(), UTF_8);
            call.startStream()
                    .send(request.substring(0, 50))
                    .send(request.substring(50))
                    .end();
        });
        for (int i = 0; i < CLIENTS; i++) {
            // Warmpath watches every response of one of these paths.
            String path = i % 2 == 0 ? Client.CHAT : Client.RESPONSES;
            clients.add(threads.submit(() -> {
                while (running) {
                    String body =
                            new Conversation().request().put("input", "Hello").toString();
                    assertThat(client.post(path, body).ok().text()).isEqualTo(body);
                    answered.incrementAndGet();
                }
                return null;
            }));
        }
    }

    /** Returns early if a request has failed. */
    public void awaitMore(int requests) throws Exception {
        int target = answered.get() + requests;
        eventually(() -> assertThat(answered.get() >= target || clients.stream().anyMatch(Future::isDone))
                .as("%d requests answered", requests)
                .isTrue());
    }

    @Override
    public void close() throws InterruptedException, ExecutionException {
        running = false;
        threads.shutdown();
        for (Future<?> client : clients) {
            client.get();
        }
    }
}
