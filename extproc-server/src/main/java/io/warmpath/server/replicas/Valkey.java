package io.warmpath.server.replicas;

import com.google.common.base.Throwables;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ReplicaConfig;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** Connects to Valkey or Redis: one server, a cluster, or the primary that sentinels name. */
final class Valkey {
    private static final int TIMEOUT_MILLIS = 3000;

    /** Enough to follow a slot that is moving. After that the link redials. */
    private static final int CLUSTER_ATTEMPTS = 3;

    private final ReplicaConfig config;
    private final @Nullable SSLContext tls;
    private final Map<String, String> environment;

    Valkey(ReplicaConfig config, @Nullable SSLContext tls, Map<String, String> environment) {
        this.config = config;
        this.tls = tls;
        this.environment = environment;
    }

    UnifiedJedis connect() {
        Set<HostAndPort> addresses = config.addresses().stream()
                .map(address -> new HostAndPort(address.getHostString(), address.getPort()))
                .collect(Collectors.toSet());
        JedisClientConfig login = login(config.user(), "WARMPATH_VALKEY_PASSWORD");
        // Jedis's own settings send PING, which the user need not be allowed.
        GenericObjectPoolConfig<Connection> pool = new GenericObjectPoolConfig<>();
        pool.setJmxEnabled(false);
        ReplicaConfig.Sentinel sentinel = config.sentinel();
        if (sentinel != null) {
            return RedisSentinelClient.builder()
                    .sentinels(addresses)
                    .masterName(sentinel.primary())
                    .sentinelClientConfig(login(sentinel.user(), "WARMPATH_SENTINEL_PASSWORD"))
                    .clientConfig(login)
                    .poolConfig(pool)
                    .build();
        } else if (config.cluster()) {
            return RedisClusterClient.builder()
                    .nodes(addresses)
                    .maxAttempts(CLUSTER_ATTEMPTS)
                    .clientConfig(login)
                    .poolConfig(pool)
                    .build();
        }
        return RedisClient.builder()
                .hostAndPort(addresses.iterator().next())
                .clientConfig(login)
                .poolConfig(pool)
                .build();
    }

    private JedisClientConfig login(@Nullable String user, String passwordVariable) {
        String password = environment.getOrDefault(passwordVariable, "").strip();
        DefaultJedisClientConfig.Builder client = DefaultJedisClientConfig.builder()
                .user(user)
                .password(password.isEmpty() ? null : password)
                .timeoutMillis(TIMEOUT_MILLIS)
                .blockingSocketTimeoutMillis(TIMEOUT_MILLIS)
                .clientSetInfoConfig(ClientSetInfoConfig.DISABLED);
        if (tls != null) {
            // The system's roots sign for anyone, so the name must match. Trust in a named ca ignores this.
            SSLParameters checkingName = new SSLParameters();
            checkingName.setEndpointIdentificationAlgorithm("HTTPS");
            client.ssl(true).sslSocketFactory(tls.getSocketFactory()).sslParameters(checkingName);
        }
        return client.build();
    }

    /** Jedis often keeps the reason in a cause, or in a suppressed exception. */
    static String describe(Throwable failure) {
        if (failure instanceof JedisRedirectionException) {
            return "it is a node of a cluster; set replicas.cluster to true";
        }
        Throwable[] suppressed = failure.getSuppressed();
        Throwable reason = suppressed.length > 0 ? suppressed[0] : Throwables.getRootCause(failure);
        return reason.equals(failure)
                ? String.valueOf(failure.getMessage())
                : failure.getMessage() + " (" + describe(reason) + ")";
    }

    @Override
    public String toString() {
        return config.addresses().stream().map(Addresses::text).collect(Collectors.joining(", "));
    }
}
