package io.warmpath.e2e.prefill;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Shared;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A split fleet of each engine behind one Warmpath, which sends every prompt to a prefill worker itself. */
final class SplitFleets implements Shared.Fixture {
    static final String KEY = "Bearer the-workers-key";
    static final String HANDOVER =
            "{\"remote_block_ids\":[[1, 2]], \"expiry\":1.50e3,\"from_a_later_version\":{\"é\":null}}";

    /** The workers of one model. */
    record Fleet(ScriptedWorkers decoders, ScriptedWorkers prefillers) {
        String chat(String moreFields) {
            return "{ \"model\":\"" + decoders.model() + "\", \"messages\":[{\"role\":\"user\",\"content\":\""
                    + Conversation.freshWords(40) + "\"}]" + moreFields + "}";
        }
    }

    // Enough prefill workers that those which one test has ejected are not missed by the next.
    final Fleet vllm =
            new Fleet(new ScriptedWorkers("vllm", 2).withRanks(2), new ScriptedWorkers("vllm", 8).withRanks(2));
    final Fleet sglang = new Fleet(
            new ScriptedWorkers("sglang", 2).asSglang(16).withServerInfo("{\"disaggregation_mode\":\"decode\"}"),
            new ScriptedWorkers("sglang", 4)
                    .asSglang(16)
                    .withServerInfo(
                            "{\"disaggregation_mode\":\"prefill\",\"disaggregation_bootstrap_port\":9100,\"dp_size\":3}"));
    final Deployment deployment;

    SplitFleets() throws Exception {
        this("prefill_timeout_ms: 5000");
    }

    SplitFleets(String routingKeys) throws Exception {
        String entries = vllm.decoders.declaredEntries()
                + vllm.prefillers.prefillEntries()
                + sglang.decoders.declaredEntries()
                + sglang.prefillers.prefillEntries();
        // Envoy's timer is then 3 s.
        deployment = new Deployment.Setup("workers:\n" + entries)
                .routing("prefill_exchange: direct, remote_prefill_tokens: 1, " + routingKeys)
                .deadline(Duration.ofSeconds(1))
                .variable("WARMPATH_WORKER_API_KEY", KEY.substring("Bearer ".length()))
                .start();
        eventually(() -> assertThat(deployment.metrics().sum("warmpath_worker_mode", "mode", "tokens"))
                .isEqualTo(2 * 2 + 8 * 2 + 2 + 4 * 3));
        reset();
    }

    static void handOver(Call call) throws IOException {
        call.reply(200, "{\"choices\":[],\"kv_transfer_params\":" + HANDOVER + "}");
    }

    long legs(String result) throws Exception {
        return deployment.metrics().sumOrZero("warmpath_prefill_legs_total", "result", result);
    }

    void reset() {
        all().forEach(ScriptedWorkers::reset);
        vllm.prefillers.answerWith(SplitFleets::handOver);
    }

    private List<ScriptedWorkers> all() {
        return List.of(vllm.decoders, vllm.prefillers, sglang.decoders, sglang.prefillers);
    }

    @Override
    public void close() {
        deployment.close();
        all().forEach(ScriptedWorkers::close);
    }
}
