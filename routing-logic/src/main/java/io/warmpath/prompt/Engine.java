package io.warmpath.prompt;

/** An inference server. Each turns the same request into a slightly different prompt. */
public enum Engine {
    VLLM,
    SGLANG
}
