package io.warmpath.fleet;

import java.util.OptionalInt;

/**
 * One KV cache: an engine server's {@code ip:port}, and a data-parallel rank if that server has several.
 */
public record WorkerId(String address, OptionalInt rank) {
    public static WorkerId of(String address) {
        return new WorkerId(address, OptionalInt.empty());
    }

    @Override
    public String toString() {
        return rank.isEmpty() ? address : address + "@" + rank.getAsInt();
    }
}
