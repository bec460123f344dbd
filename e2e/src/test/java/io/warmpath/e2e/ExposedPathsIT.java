package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.StubProcessor;
import io.warmpath.gateway.EnvoyBootstrap;
import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which paths the generated Envoy configuration lets through, and which of them it shows to the processor. */
class ExposedPathsIT {
    private static ScriptedWorkers workers;
    private static StubProcessor processor;
    private static Envoy envoy;

    @BeforeAll
    static void start() throws Exception {
        workers = new ScriptedWorkers(1);
        processor = new StubProcessor();
        InetSocketAddress admin = Loopback.free();
        GatewayDescription gateway = GatewayDescription.of(workers.addresses(), Loopback.free())
                .withAdmin(admin)
                .withOptions(FilterOptions.of(EnvoyVersion.OLDEST, 1 << 20, Duration.ofSeconds(10)))
                .withProcessor(processor.address(), processor.address().getPort());
        envoy = new Envoy(EnvoyBootstrap.yaml(gateway), gateway.listen(), admin);
        envoy.awaitProcessor(true);
    }

    @AfterEach
    void forgetCalls() {
        workers.reset();
    }

    @AfterAll
    static void stop() {
        envoy.close();
        processor.close();
        workers.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "POST /v1/chat/completions",
                "POST /v1/completions?a=%2F..%2Fb",
                "POST /v1/embeddings",
                "POST /v1/messages",
                "POST /v1/audio/transcriptions",
                "POST /v1/an/api/of/next/year",
                "GET /v1/models",
                "GET /v1/models/Qwen/Qwen3-8B",
                "GET /v1/responses/resp_1",
                "POST /v1/responses/resp_1/cancel",
                "POST /generate",
                "POST /tokenize",
                "POST /v2/rerank"
            })
    void inferenceGoesThroughTheProcessor(String request) throws Exception {
        long calls = envoy.processorCalls();

        assertThat(statusOf(request)).isEqualTo(200);

        assertThat(request).endsWith(" " + workers.next().target());
        assertThat(envoy.processorCalls()).isEqualTo(calls + 1);
    }

    @Test
    void theHealthCheckNeverCallsTheProcessor() throws Exception {
        String request = "GET /health";
        long calls = envoy.processorCalls();

        assertThat(statusOf(request)).isEqualTo(200);

        assertThat(request).endsWith(" " + workers.next().target());
        assertThat(envoy.processorCalls()).isEqualTo(calls);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /",
                "GET /metrics",
                "GET /server_info",
                "GET /openapi.json",
                "POST /reset_prefix_cache",
                "POST /sleep?level=2",
                "POST /collective_rpc",
                "POST /scale_elastic_ep",
                "POST /flush_cache",
                "POST /update_weights_from_disk",
                "POST /load_lora_adapter",
                "GET /health_generate",
                "POST /v1/load_lora_adapter",
                "POST /v1/unload_lora_adapter",
                "GET /v1/loads",
                // Other spellings of the same paths.
                "POST /v1/load_lora_adapter/",
                "POST /v1/load_lora_adapter?/v1/chat/completions",
                "POST /v1/LOAD_lora_adapter",
                "POST /v1/%6coad_lora_adapter",
                "POST /v1/%256coad_lora_adapter",
                "POST /%761/load_lora_adapter",
                "POST /v1//load_lora_adapter",
                "POST //v1/load_lora_adapter",
                "POST /v1/./load_lora_adapter",
                "POST /v1/%2fload_lora_adapter",
                "POST /v1/chat/../load_lora_adapter",
                "POST /v1/models/../load_lora_adapter",
                "POST /v1/../reset_prefix_cache",
                "POST /v1/%2e%2e/reset_prefix_cache",
                "POST /v1/..%2Freset_prefix_cache",
                "POST /v1/..%5creset_prefix_cache",
                "POST /v1/..\\reset_prefix_cache",
                "POST /v1/..%252Freset_prefix_cache",
                "GET /v1/models/..%2f..%2fmetrics",
                "GET /v1/models/..%252f..%252fmetrics",
                "POST /v1/..;/reset_prefix_cache",
                "GET /v1/models/..;/..;/metrics",
                "POST /generate/../flush_cache",
                "POST http://test/reset_prefix_cache"
            })
    void administrationIsClosed(String request) throws Exception {
        long calls = envoy.processorCalls();

        assertThat(statusOf(request)).isIn(400, 404);

        assertThat(workers.calls()).isEmpty();
        assertThat(envoy.processorCalls()).isEqualTo(calls);
    }

    @Test
    void aClosedPathGetsAnErrorThatOpenAiClientsCanRead() throws Exception {
        Reply reply = envoy.client().get("/metrics");

        assertThat(reply.status()).isEqualTo(404);
        assertThat(reply.header("content-type")).isEqualTo("application/json");
        assertThat(reply.json().at("/error/code").asText()).isEqualTo("not_found");
    }

    private static int statusOf(String request) throws IOException {
        try (Connection connection = envoy.client().connect()) {
            return connection
                    .write(request + " HTTP/1.1\r\nhost: test\r\ncontent-length: 0\r\n\r\n")
                    .status();
        }
    }
}
