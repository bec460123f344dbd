package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A worker's load is the requests that are open on it, and steers the next ones elsewhere. */
class LoadIT extends OnScriptedWorkers {
    enum Stage {
        HEADERS_SENT,
        BODY_HALF_SENT,
        WORKER_REACHED,
        RESPONSE_HEADERS_READ,
        FIRST_TOKEN_READ
    }

    @BeforeEach
    void holdRequests() {
        workers.hold();
    }

    @ParameterizedTest
    @EnumSource
    void nothingIsLeftOfAClientThatLeaves(Stage stage) throws Exception {
        for (String path : List.of(Client.CHAT, Client.RESPONSES, Client.UNKNOWN_API)) {
            reach(stage, path).close();
            server.awaitIdle();

            reach(stage, path).abort();
            server.awaitIdle();
        }
    }

    private Connection reach(Stage stage, String path) throws Exception {
        String body = "{\"input\":\"Hello\"," + chatOfBytes(200_000).substring(1);
        Connection connection = client.startUpload(path, body.length());
        server.awaitOpenStreams(1);
        if (stage == Stage.HEADERS_SENT) {
            return connection;
        }
        connection.write(body.substring(0, body.length() / 2));
        if (stage == Stage.BODY_HALF_SENT) {
            return connection;
        }
        connection.write(body.substring(body.length() / 2));
        Call call = workers.next();
        if (stage != Stage.WORKER_REACHED) {
            call.startStream();
            assertThat(connection.status()).isEqualTo(200);
        }
        if (stage == Stage.FIRST_TOKEN_READ) {
            call.send("data: one\n\n");
            connection.awaitText("one");
        }
        assertThat(server.metrics().load()).isEqualTo(1);
        return connection;
    }

    /** The pauses vary so that clients leave before, during and after their decisions. */
    @Test
    void nothingIsLeftOfClientsThatLeaveWhileTheyAreRouted() throws Exception {
        long calls = deployment.envoy(mode).processorCalls();

        for (int pauseMillis = 0; pauseMillis < 40; pauseMillis++) {
            Connection connection = client.open(
                    Client.CHAT + ScriptedWorkers.IGNORE, new Conversation(Workers.MODEL, "", 40_000).body());
            Thread.sleep(pauseMillis);
            connection.close();
        }

        eventually(() -> assertThat(deployment.envoy(mode).processorCalls()).isEqualTo(calls + 40));
        server.awaitIdle();
    }

    @Test
    void aHundredClientsGiveUpBeforeTheResponseHeaders() throws Exception {
        open(100, Conversation::new);
        workers.next(100);
        assertThat(server.metrics().load()).isEqualTo(100);

        client.hangUp();

        server.awaitIdle();
    }

    @Test
    void tenStreamsStayCountedAcrossPolls() throws Exception {
        open(10, Conversation::new);
        for (Call call : workers.next(10)) {
            call.startStream().send("data: one\n\n");
        }

        long scrapes = workers.scrapes();
        eventually(() -> assertThat(workers.scrapes()).isGreaterThan(scrapes + 2));

        assertThat(server.metrics().load()).isEqualTo(10);
    }

    @Test
    void moreThan1024OpenStreamsAreAllServed() throws Exception {
        List<Connection> connections = open(1100, () -> new Conversation(Workers.MODEL, "", 5));
        List<Call> calls = workers.next(1100);
        assertThat(server.metrics().load()).isEqualTo(1100);

        for (Call call : calls) {
            call.startStream().send("data: [DONE]\n\n").end();
        }

        for (Connection connection : connections) {
            connection.awaitText("[DONE]");
        }
    }

    @Test
    void fiftyLongColdPromptsAtOnceAreSpread() throws Exception {
        List<String> bodies = new ArrayList<>();
        List<Connection> connections = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            bodies.add(new Conversation(Workers.MODEL, Conversation.freshWords(20), 8000).body());
            connections.add(client.startUpload(Client.CHAT, bodies.get(i).length()));
        }

        for (int i = 0; i < 50; i++) {
            connections.get(i).write(bodies.get(i));
        }

        assertThat(requestsByWorker(50))
                .hasSize(8)
                .allSatisfy((worker, count) -> assertThat(count).isLessThan(16));
    }

    @Test
    void oneSystemPromptInEveryRequestUsesAllEightWorkers() throws Exception {
        String systemPrompt = Conversation.freshWords(1000);

        open(160, () -> new Conversation(Workers.MODEL, systemPrompt, 300));

        assertThat(requestsByWorker(160)).hasSize(8);
    }

    private List<Connection> open(int count, Supplier<Conversation> chats) throws Exception {
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < count) {
            connections.add(client.open(Client.CHAT, chats.get().body()));
        }
        return connections;
    }

    private Map<String, Long> requestsByWorker(int total) throws InterruptedException {
        return workers.next(total).stream().collect(groupingBy(Call::worker, counting()));
    }
}
