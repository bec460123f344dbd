package io.warmpath.server.config;

import io.warmpath.fleet.Role;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where workers publish their events, unless their own entries say otherwise. A port of 0 means nowhere.
 *
 * @param eventsForbidden whether a flag turns events off even for workers that name an endpoint
 */
public record EventPorts(
        int events, int replay, boolean eventsForbidden, boolean replayForbidden, WorkerConfig.Unset unset) {
    public static final int DEFAULT_EVENT_PORT = 5557;

    static EventPorts read(Setting section, Overrides flags) {
        Function<String, Setting> keys = section.section("port", "replay_port");
        return new EventPorts(
                port("--kv-events-port", flags.eventPort(), keys.apply("port"), DEFAULT_EVENT_PORT),
                port("--kv-replay-port", flags.replayPort(), keys.apply("replay_port"), 0),
                Objects.equals(flags.eventPort(), 0),
                Objects.equals(flags.replayPort(), 0),
                new WorkerConfig.Unset(
                        flags.eventPort() == null && !keys.apply("port").isSet(),
                        flags.replayPort() == null && !keys.apply("replay_port").isSet()));
    }

    private static int port(String flag, @Nullable Integer given, Setting inFile, int unset) {
        int port = Objects.requireNonNullElse(given, inFile.number(0, 65535, unset));
        if (port < 0 || port > 65535) {
            throw new InvalidSettingException(flag + ": expected a port up to 65535, or 0 for none, not " + port);
        }
        return port;
    }

    /** A worker of which only the address is known. */
    public WorkerConfig workerAt(InetSocketAddress address, Role role) {
        WorkerConfig.Events endpoints = permit(onHost(address, events), false, onHost(address, replay));
        return new WorkerConfig(address, role, endpoints, List.of(), ModelConfig.UNSET, unset);
    }

    WorkerConfig.@Nullable Events permit(
            @Nullable InetSocketAddress endpoint, boolean engineDials, @Nullable InetSocketAddress replayAt) {
        return endpoint == null || eventsForbidden
                ? null
                : new WorkerConfig.Events(endpoint, engineDials, replayForbidden ? null : replayAt);
    }

    static @Nullable InetSocketAddress onHost(InetSocketAddress worker, int port) {
        if (port == 0) {
            return null;
        }
        return worker.isUnresolved()
                ? InetSocketAddress.createUnresolved(worker.getHostString(), port)
                : new InetSocketAddress(worker.getAddress(), port);
    }
}
