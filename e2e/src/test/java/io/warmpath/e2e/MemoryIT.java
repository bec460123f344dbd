package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.JvmMemory;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SteeringHeaders;
import io.warmpath.gateway.BodyMode;
import org.junit.jupiter.api.Test;

class MemoryIT extends OnScriptedWorkers {
    private static final String RELEASED_EARLY = "warmpath_request_bytes_released_early_total";

    @Test
    void noBytesAreHeldWhileWorkersStall() throws Exception {
        int requests = 24;
        String body = chatOfBytes(4 * MIB);
        client.chat(body).ok(); // Netty keeps the pools that its first large message made
        workers.next();
        server.awaitIdle();
        long released = server.metrics().sum(RELEASED_EARLY);
        JvmMemory before = server.memory();
        workers.hold();

        for (int i = 0; i < requests; i++) {
            client.open(Client.CHAT, body);
            workers.next();
        }

        eventually(() -> assertThat(server.metrics().bytesHeld()).isZero());
        assertThat(server.metrics().load()).isEqualTo(requests);
        assertThat(server.metrics().sum(RELEASED_EARLY) - released).isEqualTo((long) requests * body.length());
        assertThat(server.memory().bytesAbove(before))
                .as("growth on and off the heap, with 96 MiB of requests open")
                .isLessThan(12 * MIB);
    }

    @Test
    void bodiesThatAreAnnouncedAndNotSentTakeNoRoom() throws Exception {
        for (int i = 0; i < 20; i++) {
            client.startUpload(Client.CHAT, MAX_BODY_BYTES);
        }
        server.awaitOpenStreams(20);

        assertThat(client.chat(new Conversation().body()).ok().decision("mode")).isEqualTo("tokens");
        eventually(() -> assertThat(server.metrics().bytesHeld()).isZero());
    }

    @Test
    void pastTheBudgetRequestsAreForwardedUnreadAndWhole() throws Exception {
        String body = chatOfBytes(12 * MIB);
        byte[] bytes = body.getBytes(UTF_8);
        Connection foundRoomAtFirst = client.startUpload(Client.CHAT, bytes.length);
        server.awaitOpenStreams(1);
        fillAllBut10MibOfTheBudget();
        long before = server.metrics().requests("over_budget");

        Reply announced = client.post(Client.CHAT, bytes).ok();
        client.postChunked(Client.CHAT, bytes).ok();
        assertThat(foundRoomAtFirst.write(body).status()).isEqualTo(200);

        assertThat(announced.decision("worker")).isEqualTo(announced.worker());
        for (Call call : workers.next(3)) {
            call.assertBodyIs(bytes);
            assertThat(call.header(SteeringHeaders.DESTINATION)).startsWith(call.worker());
        }
        assertThat(server.metrics().requests("over_budget")).isEqualTo(before + 3);

        deployment.assertLeftClean();
        assertThat(client.post(Client.CHAT, bytes).decision("mode")).isEqualTo("tokens");
    }

    /** Only in duplex does Warmpath hold a body that has not ended. Each byte is charged twice. */
    private void fillAllBut10MibOfTheBudget() throws Exception {
        String part = " ".repeat((BUDGET_BYTES - 10 * MIB) / 10);
        for (int i = 1; i <= 5; i++) {
            long held = 2L * i * part.length();
            deployment
                    .client(BodyMode.DUPLEX)
                    .startChunkedUpload(Client.CHAT, MAX_BODY_BYTES)
                    .write(part);
            eventually(() -> assertThat(server.metrics().bytesHeld()).isEqualTo(held));
        }
    }
}
