package io.warmpath.e2e.prefill;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.JvmMemory;
import io.warmpath.gateway.BodyMode;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("soak")
class HeldBodiesSoakIT {
    private static final int REQUESTS = 2000;
    private static final int BODY_BYTES = 400 << 10;

    /** SGLang's prefill legs stay open too, as they do while decode workers are full. */
    @ParameterizedTest
    @CsvSource({"vllm, BUFFERED", "vllm, DUPLEX", "sglang, BUFFERED", "sglang, DUPLEX"})
    @Timeout(600)
    void noBodyIsHeldWhileItsRequestWaitsOnDecode(String engine, BodyMode mode) throws Exception {
        try (SplitFleets fleets = new SplitFleets("prefill_timeout_ms: 600000")) {
            SplitFleets.Fleet fleet = engine.equals("vllm") ? fleets.vllm : fleets.sglang;
            fleets.vllm.prefillers().answerWith(call -> SplitFleets.handOver(call.discardBody()));
            fleets.sglang.prefillers().answerWith(Call::discardBody);
            AtomicInteger withHandover = new AtomicInteger();
            fleet.decoders().answerWith(call -> {
                withHandover.addAndGet(
                        call.text().contains("remote_block_ids") || call.text().contains("bootstrap_room") ? 1 : 0);
                call.discardBody();
            });
            Client client = fleets.deployment.client(mode);
            JvmMemory before = fleets.deployment.server().memory();

            for (int i = 0; i < REQUESTS; i++) {
                String body = fleet.chat(",\"padding\":\"" + "x".repeat(BODY_BYTES) + "\"");
                client.connect()
                        .write("POST %s HTTP/1.1\r\nhost: test\r\nauthorization: %s\r\ncontent-length: %d\r\n\r\n%s"
                                .formatted(Client.CHAT, SplitFleets.KEY, body.length(), body));
                fleet.decoders().next();
            }

            eventually(() -> assertThat(withHandover).hasValue(REQUESTS));
            eventually(() -> assertThat(fleets.deployment.metrics().bytesHeld()).isZero());
            assertThat(fleets.deployment.metrics().sum("warmpath_role_requests", "role", "decode"))
                    .isEqualTo(REQUESTS);
            long grown = fleets.deployment.server().memory().bytesAbove(before);
            System.out.printf(
                    "%s, %s: %d MiB more, with %d MiB of requests open%n",
                    engine, mode, grown >> 20, ((long) REQUESTS * BODY_BYTES) >> 20);
            assertThat(grown).isLessThan((long) REQUESTS * BODY_BYTES / 4);
            fleets.deployment.assertLeftClean();
        }
    }
}
