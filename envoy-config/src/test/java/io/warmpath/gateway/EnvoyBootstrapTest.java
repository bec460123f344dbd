package io.warmpath.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What follows from the description. How Envoy behaves with it is tested in the e2e module. */
class EnvoyBootstrapTest {
    private static final List<InetSocketAddress> WORKERS =
            List.of(new InetSocketAddress("10.0.0.1", 8000), new InetSocketAddress("fd00::2", 8001));
    private static final GatewayDescription GATEWAY =
            GatewayDescription.of(WORKERS, new InetSocketAddress(InetAddress.getLoopbackAddress(), 10000));

    private static GatewayDescription forEnvoy(int minor) {
        return GATEWAY.withOptions(FilterOptions.of(new EnvoyVersion(minor), 64 << 20, Duration.ofMillis(125)));
    }

    private static JsonNode parsed(GatewayDescription gateway) throws IOException {
        return new YAMLMapper().readTree(EnvoyBootstrap.yaml(gateway));
    }

    @Test
    void listsEveryWorker() throws IOException {
        assertThat(parsed(GATEWAY).at("/static_resources/clusters/0").findValues("socket_address"))
                .map(socket -> new InetSocketAddress(
                        socket.get("address").asText(), socket.get("port_value").asInt()))
                .isEqualTo(WORKERS);
    }

    @Test
    void hasNoAdminInterfaceUnlessAsked() throws IOException {
        assertThat(parsed(GATEWAY).has("admin")).isFalse();
        assertThat(parsed(GATEWAY.withAdmin(new InetSocketAddress(InetAddress.getLoopbackAddress(), 9901)))
                        .at("/admin/address/socket_address/port_value")
                        .asInt())
                .isEqualTo(9901);
    }

    @Test
    void followsWarmpathsLimits() throws IOException {
        JsonNode bootstrap = parsed(forEnvoy(36));

        assertThat(bootstrap.findValue("per_connection_buffer_limit_bytes").asInt())
                .isEqualTo(64 << 20);
        assertThat(bootstrap.findValue("initial_stream_window_size").asInt()).isEqualTo(64 << 20);
        assertThat(bootstrap.findValue("message_timeout").asText()).isEqualTo("1.25s");
    }

    /** Envoy's defaults would cut these short only after seconds or minutes, which no test waits for. */
    @Test
    void letsAnAnswerTakeLong() throws IOException {
        JsonNode bootstrap = parsed(GATEWAY);

        assertThat(bootstrap.findValues("route"))
                .isNotEmpty()
                .allMatch(route -> route.path("timeout").asText().equals("0s"));
        assertThat(bootstrap.findValue("stream_idle_timeout").asText()).isEqualTo("3600s");
    }

    @Test
    void usesNothingThatTheNamedEnvoyLacks() throws IOException {
        assertThat(parsed(forEnvoy(36)).findValue("counters")).isNull();
        assertThat(parsed(forEnvoy(37)).findValue("counters")).isNotNull();
        assertThat(parsed(forEnvoy(37)).findValue("selected_host_key")).isNull();
        assertThat(parsed(forEnvoy(38)).findValue("selected_host_key")).isNotNull();
    }

    @Test
    void roundRobinHasNoProcessor() throws IOException {
        JsonNode bootstrap = parsed(GATEWAY.roundRobin());

        assertThat(bootstrap.at("/static_resources/clusters")).hasSize(1);
        assertThat(bootstrap.toString()).doesNotContain("ext_proc", "override_host");
    }
}
