package io.warmpath.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** llm-d's own sidecar in front of a decode engine, running the exchange with the prefill worker that Warmpath names. */
@Tag("cluster")
class SidecarIT {
    private static final String MESSAGES = "\"messages\":[{\"role\":\"user\",\"content\":\"TEXT\"}],\"max_tokens\":20";
    private static final Map<String, String> PROMPTS = Map.of(
            "/v1/chat/completions",
            MESSAGES,
            "/v1/messages",
            MESSAGES,
            "/v1/completions",
            "\"prompt\":\"TEXT\"",
            "/v1/responses",
            "\"input\":\"TEXT\",\"max_output_tokens\":20",
            "/inference/v1/generate",
            "\"token_ids\":[1,2,3],\"sampling_params\":{\"max_tokens\":20,\"min_tokens\":3,\"top_k\":5}");

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void theSidecarPrefillsWhereWarmpathSays(BodyMode mode) throws Exception {
        InetSocketAddress pod = Loopback.free();
        try (ScriptedWorkers decoder = new ScriptedWorkers(1);
                ScriptedWorkers prefillers = new ScriptedWorkers(3)) {
            Tool sidecar = Tool.serving(
                    pod,
                    "pd-sidecar",
                    "--port=" + pod.getPort(),
                    "--model-server-port=" + decoder.addresses().get(0).getPort(),
                    "--kv-connector=nixlv2",
                    "--secure-proxy=false");
            String entries =
                    decoder.entries().replace(decoder.names().get(0), Loopback.name(pod)) + prefillers.prefillEntries();
            decoder.behindProxy();
            try (sidecar;
                    Deployment deployment = new Deployment("workers:\n" + entries)) {
                prefillers.answerWith(call ->
                        call.reply(200, "{\"kv_transfer_params\":{\"remote_engine_id\":\"" + call.worker() + "\"}}"));
                deployment.awaitUsable(prefillers.names());
                Client client = deployment.client(mode);
                Conversation chat = new Conversation(Workers.MODEL, "Answer briefly.", 4000);

                client.chat(chat.body()).ok();
                Call prefill = prefillers.next();
                assertThat(new String(prefill.body(), UTF_8)).contains("\"do_remote_decode\":true");
                assertThat(new String(decoder.next().body(), UTF_8))
                        .contains("\"remote_engine_id\":\"" + prefill.worker());

                client.chat(chat.nextTurn(600).body()).ok();
                assertThat(prefillers.next().worker()).isEqualTo(prefill.worker());
                decoder.next();

                String shortTurn = chat.nextTurn().body();
                client.chat(shortTurn, "x-prefiller-host-port", prefill.worker())
                        .ok();
                decoder.next().assertBodyIs(shortTurn.getBytes(UTF_8));
                assertThat(prefillers.calls()).hasSize(2);
                deployment.assertLeftClean();
            }
        }
    }

    /** The sidecar rewrites a whole body, so the legs are compared as JSON. */
    @ParameterizedTest
    @CsvSource({
        "nixlv2, /v1/chat/completions /v1/completions /v1/messages /v1/responses /inference/v1/generate",
        "sglang, /v1/chat/completions /v1/completions /v1/messages /v1/responses"
    })
    void ourOwnLegsAreThoseThatTheSidecarSends(String connector, String paths) throws Exception {
        InetSocketAddress pod = Loopback.free();
        int pageSize = connector.equals("sglang") ? 16 : 0;
        try (ScriptedWorkers decoder = new ScriptedWorkers(1).asSglang(pageSize);
                ScriptedWorkers prefiller = new ScriptedWorkers(1).asSglang(pageSize)) {
            decoder.behindProxy();
            prefiller.behindProxy();
            prefiller.answerWith(
                    call -> call.reply(200, "{\"kv_transfer_params\":{\"remote_block_ids\":[[1,2]],\"tp_size\":1}}"));
            Tool sidecar = Tool.serving(
                    pod,
                    "pd-sidecar",
                    "--port=" + pod.getPort(),
                    "--model-server-port=" + decoder.addresses().get(0).getPort(),
                    "--kv-connector=" + connector,
                    "--secure-proxy=false");
            try (sidecar;
                    Deployment deployment = new Deployment.Setup(
                                    "workers:\n" + decoder.entries() + prefiller.prefillEntries())
                            .routing("prefill_exchange: direct, remote_prefill_tokens: 1")
                            .start()) {
                deployment.awaitUsable(prefiller.names());
                for (String path : paths.split(" ", -1)) {
                    for (String options : List.of(
                            "",
                            ",\"stream\":true,\"stream_options\":{\"include_usage\":true},\"min_tokens\":3,\"max_completion_tokens\":9,\"store\":true")) {
                        String body = "{\"model\":\"" + Workers.MODEL + "\","
                                + PROMPTS.get(path).replace("TEXT", Conversation.freshWords(50)) + options + "}";
                        new Client(pod)
                                .post(
                                        path,
                                        body,
                                        "x-prefiller-host-port",
                                        prefiller.names().get(0))
                                .ok();
                        List<JsonNode> sidecars = withoutRooms(prefiller.next(), decoder.next());

                        assertThat(deployment
                                        .client(BodyMode.BUFFERED)
                                        .post(path, body)
                                        .ok()
                                        .decision("prefill-worker"))
                                .as(path + body)
                                .isNotNull();

                        assertThat(withoutRooms(prefiller.next(), decoder.next()))
                                .as(body)
                                .isEqualTo(sidecars);
                    }
                }
            }
        }
    }

    private static List<JsonNode> withoutRooms(Call prefill, Call decode) throws IOException {
        List<JsonNode> legs = List.of(prefill.json(), decode.json());
        assertThat(((ObjectNode) legs.get(0)).remove("bootstrap_room"))
                .isEqualTo(((ObjectNode) legs.get(1)).remove("bootstrap_room"));
        return legs;
    }
}
