package io.warmpath.server.config;

import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The Valkey or Redis server through which replicas share.
 *
 * @param address not looked up yet
 */
public record ReplicaConfig(
        InetSocketAddress address,
        @Nullable String user,
        @Nullable TlsFiles tls) {
    static @Nullable ReplicaConfig read(Setting section, Path file) {
        if (!section.isSet()) {
            return null;
        }
        Function<String, Setting> keys = section.section("valkey", "user", "tls");
        return new ReplicaConfig(
                keys.apply("valkey").parsed("the server's HOST:PORT", ReplicaConfig::address),
                keys.apply("user").isSet() ? keys.apply("user").scalar("a user's name") : null,
                TlsFiles.ofClient(keys.apply("tls"), file));
    }

    /** A URL could hold a password, which an error would print. */
    private static InetSocketAddress address(String text) {
        if (text.contains("/") || text.contains("@")) {
            throw new InvalidSettingException("expected HOST:PORT; the password goes in WARMPATH_VALKEY_PASSWORD");
        }
        return Addresses.unresolved(text);
    }
}
