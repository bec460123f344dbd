package io.warmpath.server.replicas;

import io.warmpath.server.config.ReplicaConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.IOUtils;

/** Connects to the Valkey or Redis server. */
final class Valkey {
    private static final String PASSWORD_VARIABLE = "WARMPATH_VALKEY_PASSWORD";
    private static final int TIMEOUT_MILLIS = 3000;

    private final ReplicaConfig config;
    private final @Nullable SSLContext tls;
    private final String password;

    Valkey(ReplicaConfig config, @Nullable SSLContext tls, Map<String, String> environment) {
        this.config = config;
        this.tls = tls;
        this.password = environment.getOrDefault(PASSWORD_VARIABLE, "").strip();
    }

    Jedis connect() {
        return new Jedis(
                this::dial,
                DefaultJedisClientConfig.builder()
                        .user(config.user())
                        .password(password.isEmpty() ? null : password)
                        .socketTimeoutMillis(TIMEOUT_MILLIS)
                        .blockingSocketTimeoutMillis(TIMEOUT_MILLIS)
                        .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
                        .build());
    }

    private Socket dial() {
        String host = config.address().getHostString();
        int port = config.address().getPort();
        Socket socket = new Socket();
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.connect(new InetSocketAddress(host, port), TIMEOUT_MILLIS);
            return tls == null ? socket : tls.getSocketFactory().createSocket(socket, host, port, true);
        } catch (IOException e) {
            IOUtils.closeQuietly(socket);
            throw new JedisConnectionException(e);
        }
    }

    @Override
    public String toString() {
        return config.address().getHostString() + ":" + config.address().getPort();
    }
}
