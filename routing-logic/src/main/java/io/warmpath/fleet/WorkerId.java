package io.warmpath.fleet;

import java.util.OptionalInt;
import java.util.Set;

/**
 * One KV cache: an engine server's {@code ip:port}, and a data-parallel rank if that server has several.
 */
public record WorkerId(String address, OptionalInt rank) {
    public static WorkerId of(String address) {
        return new WorkerId(address, OptionalInt.empty());
    }

    /** Whether the list names its server, as {@code ip:port} or by its IP address alone. */
    public boolean isAmong(Set<String> endpoints) {
        return endpoints.contains(address) || endpoints.contains(host());
    }

    /** Without the brackets of an IPv6 address. */
    public String host() {
        return address.substring(0, Math.max(0, address.lastIndexOf(':')))
                .replace("[", "")
                .replace("]", "");
    }

    @Override
    public String toString() {
        return rank.isEmpty() ? address : address + "@" + rank.getAsInt();
    }
}
