package io.warmpath.simulation.worker;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.EngineStats;

/** The series of vLLM's {@code /metrics} that routers read. */
final class MetricsPage {
    private final StringBuilder text = new StringBuilder();

    private MetricsPage() {}

    static String of(String model, EngineSpec spec, EngineStats stats) {
        String escaped = model.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        String labels = "engine=\"0\",model_name=\"" + escaped + "\"";
        String cacheLabels = "block_size=\"" + spec.blockSize()
                + "\",enable_prefix_caching=\"True\",engine=\"0\",num_gpu_blocks=\"" + spec.blocks() + "\"";
        MetricsPage page = new MetricsPage();
        page.add("gauge", "num_requests_running", labels, stats.running());
        page.add("gauge", "num_requests_waiting", labels, stats.waiting());
        page.add("gauge", "kv_cache_usage_perc", labels, stats.kvUsage());
        page.add("counter", "prefix_cache_queries_total", labels, (double) stats.promptTokens());
        page.add("counter", "prefix_cache_hits_total", labels, (double) stats.cachedTokens());
        page.add("counter", "prompt_tokens_total", labels, (double) stats.promptTokens());
        page.add("counter", "generation_tokens_total", labels, (double) stats.generatedTokens());
        page.add("gauge", "cache_config_info", cacheLabels, 1);
        return page.text.toString();
    }

    private void add(String type, String name, String labels, double value) {
        text.append("# TYPE vllm:" + name + " " + type + "\n");
        text.append("vllm:" + name + "{" + labels + "} " + value + "\n");
    }
}
