package io.warmpath.e2e.overload;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.simulation.workload.ChatTurn;
import io.warmpath.simulation.workload.ChatWorkload;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Sends each request when it is due, whatever became of the earlier ones. */
final class Traffic {
    static final String CHAT = "chat";
    static final String BATCH = "batch";
    static final String FAVOURED = "favoured";

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int BATCH_OUTPUT_TOKENS = 20;
    private static final Duration LAST_CHATS = Duration.ofSeconds(3);

    private record Request(
            long dueNanos,
            String policyClass,
            int outputTokens,
            boolean streams,
            Supplier<List<ChatTurn.Message>> messages) {}

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .executor(Executors.newFixedThreadPool(2))
            .build();
    private final List<Request> requests = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private final URI url;
    private final Duration length;

    Traffic(InetSocketAddress gateway, Duration length) {
        this.url = URI.create("http://" + Loopback.name(gateway) + Client.CHAT);
        this.length = length;
    }

    void addChat(int users) {
        ChatWorkload workload = new ChatWorkload(users, 1);
        for (ChatTurn turn = workload.next(); turn.due().compareTo(length) < 0; turn = workload.next()) {
            requests.add(new Request(turn.due().toNanos(), CHAT, turn.outputTokens(), true, turn::messages));
        }
    }

    /** Prompts that share nothing, from half the mean length to one and a half times it. */
    void addBatch(String policyClass, double perSecond, int meanTokens, boolean streams) {
        for (double due = 0; due < (double) length.toNanos(); due += random.nextExponential() * 1e9 / perSecond) {
            int words = meanTokens / 2 + random.nextInt(meanTokens);
            requests.add(new Request(
                    (long) due,
                    policyClass,
                    BATCH_OUTPUT_TOKENS,
                    streams,
                    () -> List.of(new ChatTurn.Message("user", Conversation.freshWords(words)))));
        }
    }

    /** Hangs up on whatever is unanswered at the end. */
    Tally send() throws Exception {
        requests.sort(Comparator.comparingLong(Request::dueNanos));
        long startNanos = System.nanoTime();
        Tally tally = new Tally(startNanos + length.toNanos() / 3, startNanos + length.toNanos());
        List<CompletableFuture<?>> sent = new ArrayList<>();
        for (Request request : requests) {
            HttpRequest built = build(request);
            long dueNanos = startNanos + request.dueNanos();
            TimeUnit.NANOSECONDS.sleep(dueNanos - System.nanoTime());
            Exchange exchange = tally.add(new Exchange(request.policyClass(), dueNanos));
            sent.add(http.sendAsync(built, exchange::onHeaders));
        }
        Thread.sleep(LAST_CHATS.toMillis());
        tally.close(
                System.nanoTime(),
                sent.stream()
                        .filter(CompletableFuture::isCompletedExceptionally)
                        .count());
        sent.forEach(response -> response.cancel(true));
        return tally;
    }

    private HttpRequest build(Request request) throws IOException {
        ObjectNode body = JSON.createObjectNode()
                .put("model", Workers.MODEL)
                .putPOJO("messages", request.messages().get())
                .put("max_tokens", request.outputTokens())
                .put("stream", request.streams());
        if (request.streams()) {
            body.putObject("stream_options").put("include_usage", true);
        }
        return HttpRequest.newBuilder(url)
                .headers("content-type", "application/json", "x-warmpath-policy-class", request.policyClass())
                .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
                .build();
    }
}
