package io.warmpath.server.config;

import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The Valkey or Redis through which replicas share.
 *
 * @param addresses the server, some nodes of the cluster, or the sentinels; not looked up yet
 */
public record ReplicaConfig(
        List<InetSocketAddress> addresses,
        boolean cluster,
        @Nullable Sentinel sentinel,
        @Nullable String user,
        @Nullable TlsFiles tls) {
    /** The sentinels watch the server under the name {@code primary}. */
    public record Sentinel(String primary, @Nullable String user) {}

    static @Nullable ReplicaConfig read(Setting section, Path file) {
        if (!section.isSet()) {
            return null;
        }
        Function<String, Setting> keys = section.section("valkey", "cluster", "sentinel", "user", "tls");
        Setting valkey = keys.apply("valkey");
        ReplicaConfig config = new ReplicaConfig(
                (valkey.isList() ? valkey.items() : List.of(valkey))
                        .stream()
                                .map(item -> item.parsed("the server's HOST:PORT", ReplicaConfig::address))
                                .toList(),
                keys.apply("cluster").flag(false),
                sentinel(keys.apply("sentinel")),
                user(keys.apply("user")),
                TlsFiles.ofNamedServer(keys.apply("tls"), file));
        if (config.cluster() && config.sentinel() != null) {
            throw section.error("has both cluster and sentinel; keep one");
        } else if (config.addresses().isEmpty()) {
            throw valkey.error("expected at least one HOST:PORT");
        } else if (config.addresses().size() > 1 && !config.cluster() && config.sentinel() == null) {
            throw valkey.error("several addresses need 'cluster: true' or 'sentinel'");
        }
        return config;
    }

    private static @Nullable Sentinel sentinel(Setting section) {
        Function<String, Setting> keys = section.section("primary", "user");
        return section.isSet()
                ? new Sentinel(
                        keys.apply("primary").scalar("the name that the sentinels monitor, such as mymaster"),
                        user(keys.apply("user")))
                : null;
    }

    private static @Nullable String user(Setting name) {
        return name.isSet() ? name.scalar("a user's name") : null;
    }

    /** A URL could hold a password, which an error would print. */
    private static InetSocketAddress address(String text) {
        if (text.contains("/") || text.contains("@")) {
            throw new InvalidSettingException("expected HOST:PORT; the password goes in WARMPATH_VALKEY_PASSWORD");
        }
        return Addresses.unresolved(text);
    }
}
