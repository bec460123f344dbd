package io.warmpath.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** llm-d's own sidecar in front of a decode engine, running the exchange with the prefill worker that Warmpath names. */
@Tag("cluster")
class SidecarIT {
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
            String entries = decoder.entries().replace(decoder.names().get(0), Loopback.name(pod))
                    + prefillers.entries().replace("}\n", ", role: prefill}\n");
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
}
