package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.JvmMemory;
import io.warmpath.e2e.harness.Reply;
import java.util.List;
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
    void pastTheBudgetRequestsAreForwardedUnreadAndWhole() throws Exception {
        for (long held = 0; held < BUDGET_BYTES; held = server.metrics().bytesHeld()) {
            long before = held;
            client.startUpload(Client.CHAT, MAX_BODY_BYTES);
            eventually(() -> assertThat(server.metrics().bytesHeld()).isGreaterThan(before));
        }
        byte[] body = chatOfBytes(3 * MIB).getBytes(UTF_8);

        for (Reply reply : List.of(client.post(Client.CHAT, body), client.postChunked(Client.CHAT, body))) {
            assertThat(reply.ok().decision("reason")).isEqualTo("over_budget");
            assertThat(reply.decision("worker")).isEqualTo(reply.worker());
            workers.next().assertBodyIs(body);
        }
        assertThat(server.metrics().bytesHeld()).isEqualTo(BUDGET_BYTES);

        client.hangUp();
        server.awaitIdle();
        assertThat(client.post(Client.CHAT, body).decision("mode")).isEqualTo("tokens");
    }
}
