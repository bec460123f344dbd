package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvoyConfigCommandTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @TempDir
    Path folder;

    private int run(String... flags) {
        return Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(Stream.concat(Stream.of("envoy-config"), Stream.of(flags))
                        .toArray(String[]::new));
    }

    private String config(String yaml) throws IOException {
        return "--config=" + Files.writeString(folder.resolve("warmpath.yaml"), yaml);
    }

    private JsonNode bootstrap() throws IOException {
        return new YAMLMapper().readTree(out.toString());
    }

    private List<String> addresses() throws IOException {
        return bootstrap().findValues("socket_address").stream()
                .map(socket -> socket.get("address").asText() + ":" + socket.get("port_value"))
                .toList();
    }

    @Test
    void workersAloneAreEnough() throws IOException {
        assertThat(run("--workers", "10.0.0.1:8000,10.0.0.2:8000")).isZero();

        assertThat(addresses()).containsExactly("127.0.0.1:10000", "10.0.0.1:8000", "10.0.0.2:8000", "127.0.0.1:9002");
        assertThat(bootstrap().findValue("request_body_mode").asText()).isEqualTo("BUFFERED");
        assertThat(err.toString()).hasLineCount(1).contains("stats", "are left out", "--envoy-version");
    }

    @Test
    void takesWarmpathsPortsAndLimitsFromItsFile() throws IOException {
        String file = config("""
                workers: [10.0.0.1:8000]
                server: {bind: 0.0.0.0, port: 7002, health_port: 7003}
                limits: {max_body_mib: 2}
                """);

        assertThat(run(file, "--listen=0.0.0.0:8000", "--admin=127.0.0.1:9901")).isZero();

        assertThat(addresses()).containsExactly("127.0.0.1:9901", "0.0.0.0:8000", "10.0.0.1:8000", "127.0.0.1:7002");
        assertThat(bootstrap()
                        .findValue("health_check_config")
                        .get("port_value")
                        .asInt())
                .isEqualTo(7003);
        assertThat(bootstrap().findValue("per_connection_buffer_limit_bytes").asInt())
                .isEqualTo(2 << 20);
    }

    @Test
    void warningsGoToStderrAndLeaveTheYamlWhole() throws IOException {
        String file = config("""
                workers:
                  - {address: 10.0.0.1:8000, models: [a]}
                  - {address: 10.0.0.2:8000, models: [b]}
                """);

        assertThat(run(file, "--body-mode=duplex")).isZero();

        assertThat(err.toString()).contains("a form or a compressed body", "does not fail open");
        assertThat(bootstrap().findValue("request_body_mode").asText()).isEqualTo("FULL_DUPLEX_STREAMED");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --listen=10000           | --listen: '10000' is not HOST:PORT
            --admin=127.0.0.1:99999  | --admin: '127.0.0.1:99999' is not HOST:PORT
            --envoy-version=1.35     | --envoy-version: Envoy 1.35 is too old
            --body-mode=streamed     | --body-mode
            --listen=127.0.0.1:8000  | --listen: 127.0.0.1:8000 is already the address of a worker
            --listen=0.0.0.0:8000    | --listen: 127.0.0.1:8000 is already the address of a worker
            --listen=127.0.0.1:9090  | --listen: 127.0.0.1:9090 is already the address of Warmpath
            --admin=127.0.0.1:10000  | --admin: 127.0.0.1:10000 is already the address of --listen
            """)
    void aMistakeIsNamedAndPrintsNoYaml(String flag, String message) {
        assertThat(run("--workers=127.0.0.1:8000", flag)).isEqualTo(2);

        assertThat(err.toString()).contains(message);
        assertThat(out.toString()).isEmpty();
    }

    @Test
    void envoyCannotBePointedAtAnyFreePort() throws IOException {
        assertThat(run(config("workers: [10.0.0.1:8000]\nserver: {port: 0}\n"))).isEqualTo(2);
        assertThat(err.toString()).contains("server.port");
    }
}
