package io.warmpath.api;

import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;

/** Describes one KV cache: an engine server, or one data-parallel rank of it. Immutable. */
public final class WorkerSpec {
    private final String address;
    private final String model;
    private OptionalInt rank = OptionalInt.empty();
    private String engine = "vllm";
    private Set<String> adapters = Set.of();
    private int blockSize;
    private long capacityTokens;

    private WorkerSpec(String address, String model) {
        this.address = Objects.requireNonNull(address, "address");
        this.model = Objects.requireNonNull(model, "model");
    }

    /** A vLLM server at {@code ip:port}, with a cache of 262,144 tokens in blocks of 16. */
    public static WorkerSpec of(String address, String model) {
        return new WorkerSpec(address, model).withCache(16, 256 * 1024);
    }

    public WorkerSpec withRank(int rank) {
        if (rank < 0) {
            throw new IllegalArgumentException("a rank cannot be negative: " + rank);
        }
        return with(copy -> copy.rank = OptionalInt.of(rank));
    }

    /** Names the engine whose rules turn a body into tokens: {@code vllm} or {@code sglang}. */
    public WorkerSpec withEngine(String engine) {
        return with(copy -> copy.engine = engine);
    }

    /** Names the LoRA adapters that a request can give as its model. */
    public WorkerSpec withAdapters(Set<String> adapters) {
        return with(copy -> copy.adapters = Set.copyOf(adapters));
    }

    public WorkerSpec withCache(int blockSize, long capacityTokens) {
        if (blockSize < 1 || capacityTokens < blockSize) {
            throw new IllegalArgumentException(
                    "a cache of " + capacityTokens + " tokens cannot have blocks of " + blockSize);
        }
        return with(copy -> {
            copy.blockSize = blockSize;
            copy.capacityTokens = capacityTokens;
        });
    }

    private WorkerSpec with(Consumer<WorkerSpec> change) {
        WorkerSpec copy = new WorkerSpec(address, model);
        copy.rank = rank;
        copy.engine = engine;
        copy.adapters = adapters;
        copy.blockSize = blockSize;
        copy.capacityTokens = capacityTokens;
        change.accept(copy);
        return copy;
    }

    public String address() {
        return address;
    }

    public String model() {
        return model;
    }

    public OptionalInt rank() {
        return rank;
    }

    public String engine() {
        return engine;
    }

    public Set<String> adapters() {
        return adapters;
    }

    public int blockSize() {
        return blockSize;
    }

    public long capacityTokens() {
        return capacityTokens;
    }
}
