package io.warmpath.engine;

/** The series and labels that we read from an engine's Prometheus page. */
public enum EngineMetric {
    RUNNING_REQUESTS,
    WAITING_REQUESTS,
    /** The share of the KV cache that running requests pin. */
    KV_CACHE_USAGE,
    /** Counters of the tokens that were looked up in the prefix cache, and of those that were found. */
    PROMPT_TOKENS,
    CACHED_TOKENS,
    /** A counter of those that came from outside the GPU instead: from an offload tier, or from a prefill worker. */
    LOADED_TOKENS,
    BLOCK_SIZE,
    BLOCKS,
    LORA_SLOTS,
    /** A series whose labels list the running LoRA adapters. */
    LORA_INFO,
    /** A series whose labels describe the KV cache. */
    CACHE_INFO,
    /** A series for each {@code sleep_state}, whose value is 1 for the present one. */
    SLEEP_STATE,
    BLOCK_SIZE_LABEL,
    BLOCKS_LABEL,
    /** The blocks of all of a server's ranks together. */
    SERVER_BLOCKS_LABEL,
    CACHE_TOKENS_LABEL,
    /** The label, on every series, that holds the data-parallel rank. */
    RANK_LABEL
}
