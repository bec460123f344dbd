package io.warmpath.simulation.worker;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.EngineStats;

/** The series of vLLM's {@code /metrics} that routers read. */
final class MetricsPage {
    private MetricsPage() {}

    static String of(String model, EngineSpec spec, EngineStats stats) {
        String escaped = model.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        String labels = "engine=\"0\",model_name=\"" + escaped + "\"";
        String cacheLabels = "block_size=\"" + spec.blockSize()
                + "\",enable_prefix_caching=\"True\",engine=\"0\",num_gpu_blocks=\"" + spec.blocks() + "\"";
        return series("gauge", "num_requests_running", labels, stats.running())
                + series("gauge", "num_requests_waiting", labels, stats.waiting())
                + series("gauge", "kv_cache_usage_perc", labels, stats.kvUsage())
                + series("counter", "prefix_cache_queries_total", labels, (double) stats.promptTokens())
                + series("counter", "prefix_cache_hits_total", labels, (double) stats.cachedTokens())
                + series("counter", "prompt_tokens_total", labels, (double) stats.promptTokens())
                + series("counter", "generation_tokens_total", labels, (double) stats.generatedTokens())
                + series("gauge", "cache_config_info", cacheLabels, 1);
    }

    private static String series(String type, String name, String labels, double value) {
        return "# TYPE vllm:" + name + " " + type + "\n" + "vllm:" + name + "{" + labels + "} " + value + "\n";
    }
}
