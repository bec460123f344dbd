package io.warmpath.server.config;

import io.warmpath.fleet.Role;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One engine server.
 *
 * @param events null if its KV events are not used
 * @param models what the user says it serves, for generating a gateway before it runs
 * @param model overrides its model's settings
 */
public record WorkerConfig(
        InetSocketAddress address,
        Role role,
        @Nullable Events events,
        List<String> models,
        ModelConfig model,
        Unset unset) {

    /** The ports that the user has not given, and which the engine may therefore name. */
    public record Unset(boolean events, boolean replay) {}

    /**
     * The ZeroMQ endpoints of its first data-parallel rank.
     *
     * @param engineDials whether the endpoint is ours, for the engine to connect to
     */
    public record Events(
            InetSocketAddress endpoint,
            boolean engineDials,
            @Nullable InetSocketAddress replay) {
        /** Engines add the rank to both ports. */
        public Events ofRank(int rank) {
            return new Events(shift(endpoint, rank), engineDials, replay == null ? null : shift(replay, rank));
        }

        private static InetSocketAddress shift(InetSocketAddress address, int ports) {
            return new InetSocketAddress(address.getAddress(), address.getPort() + ports);
        }
    }

    public WorkerConfig withEvents(@Nullable Events other) {
        return new WorkerConfig(address, role, other, models, model, unset);
    }

    /** With the addresses that its names have now, or null if one of them has none. */
    public @Nullable WorkerConfig lookedUp() {
        InetSocketAddress at = Addresses.lookUp(address);
        if (events == null) {
            return at.isUnresolved() ? null : new WorkerConfig(at, role, null, models, model, unset);
        }
        InetSocketAddress endpoint = events.engineDials() ? events.endpoint() : Addresses.lookUp(events.endpoint());
        InetSocketAddress replay = events.replay() == null ? null : Addresses.lookUp(events.replay());
        return at.isUnresolved() || endpoint.isUnresolved() || (replay != null && replay.isUnresolved())
                ? null
                : new WorkerConfig(at, role, new Events(endpoint, events.engineDials(), replay), models, model, unset);
    }
}
