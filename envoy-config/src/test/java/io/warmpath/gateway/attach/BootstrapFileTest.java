package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class BootstrapFileTest {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final GatewayDescription GATEWAY =
            GatewayDescription.of(List.of(), InetSocketAddress.createUnresolved("localhost", 1));

    private static final String BOOTSTRAP = """
            # Ünïcode 🙂
            static_resources:
              listeners:
              - filter_chains:
                - filters:
                  - name: manager
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                      route_config:
                        virtual_hosts:
                        - routes:
                          - match: {prefix: /v1}  # the model
                            route: {cluster: llm}
                          - match: {prefix: /}
                            route: {cluster: web}
                      http_filters:
                      # Always last.
                      - name: router
              clusters:
              - name: llm
                load_assignment: {endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: '::1', port_value: 1}}}}]}]}
              - name: web
            """;

    private static Attachment attach(String text, String cluster) {
        return new BootstrapFile(text, "envoy.yaml", cluster).attach(GATEWAY.processor(), null, GATEWAY.options());
    }

    private static String remove(String text, String cluster) {
        return new BootstrapFile(text, "envoy.yaml", cluster).remove().text();
    }

    static Stream<String> savedFiles() throws IOException {
        JsonNode tree = YAML.readTree(BOOTSTRAP);
        return Stream.of(
                BOOTSTRAP,
                "\uFEFF" + BOOTSTRAP,
                BOOTSTRAP.replace("\n", "\r\n"),
                "\uFEFF" + BOOTSTRAP.replace("\n", "\r\n\r\n").strip(),
                BOOTSTRAP.replace("\n", "  \n\n"),
                "---\n" + BOOTSTRAP + "...\n",
                BOOTSTRAP.indent(4),
                BOOTSTRAP.replace("- match: {prefix: /v1}", "- &model\n                match: {prefix: /v1}"),
                tree.toString(),
                tree.toPrettyString(),
                tree.toPrettyString().replace("  ", "\t"));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void aFileAttachesTheSameHoweverItWasSaved(String saved) throws IOException {
        Attachment attached = attach(saved, "llm");
        assertThat(YAML.readTree(attached.text().replace("\uFEFF", "").replace('\t', ' ')))
                .isEqualTo(YAML.readTree(attach(BOOTSTRAP, "llm").text()));
        assertThat(attached.changes()).hasSize(4).allMatch(change -> change.matches("envoy.yaml:\\d+: .*"));
        assertThat(attach(attached.text(), "llm"))
                .extracting(Attachment::text, Attachment::changes)
                .containsExactly(attached.text(), List.of());
        assertThat(remove(attached.text(), "llm")).isEqualTo(saved);
        assertThat(attached.text().replace("\r\n", "").contains("\n"))
                .isEqualTo(saved.replace("\r\n", "").contains("\n"));
    }

    @Test
    void everyLineStaysInItsOrder() {
        assertThat(attach(BOOTSTRAP, "llm").text().lines().toList())
                .containsSubsequence(BOOTSTRAP.lines().toList());
        assertThat(attach(BOOTSTRAP, "llm").text()).contains("# Always last.\n          - name: router");
    }

    @Test
    void twoClustersComeAndGoInAnyOrder() {
        String both = attach(attach(BOOTSTRAP, "llm").text(), "web").text();
        assertThat(remove(both, "llm")).isEqualTo(attach(BOOTSTRAP, "web").text());
        assertThat(remove(remove(both, "web"), "llm")).isEqualTo(BOOTSTRAP);
    }

    @Test
    void itWarnsOfTimeoutsThatWouldEndAWait() {
        FilterOptions usual = GATEWAY.options();
        FilterOptions waiting = new FilterOptions(
                usual.bodyMode(),
                usual.steering(),
                usual.envoyVersion(),
                usual.maxBodyBytes(),
                usual.routingDeadline(),
                Duration.ofMinutes(5),
                List.of(),
                null,
                false,
                false,
                false);
        Function<String, List<String>> warningsWith = key -> new BootstrapFile(
                        BOOTSTRAP.replace("route_config:", key + "\n          route_config:"), "envoy.yaml", "llm")
                .attach(GATEWAY.processor(), null, waiting)
                .warnings();

        assertThat(warningsWith.apply("")).anyMatch(warning -> warning.contains("stream_idle_timeout of 300 s"));
        assertThat(warningsWith.apply("stream_idle_timeout: 60.5s"))
                .anyMatch(warning -> warning.contains("stream_idle_timeout of 60 s"));
        assertThat(warningsWith.apply("stream_idle_timeout: 0s"))
                .noneMatch(warning -> warning.contains("idle_timeout"));
    }

    @Test
    void itSaysWhatIsLeftOutOrOpen() {
        assertThat(attach(BOOTSTRAP, "llm").warnings())
                .singleElement()
                .asString()
                .contains("stats", "--envoy-version");
        assertThat(attach(BOOTSTRAP, "web").warnings())
                .anyMatch(warning -> warning.contains("--close-unguarded-paths"));
        assertThat(new BootstrapFile(BOOTSTRAP, "envoy.yaml", "llm").members()).containsExactly("[::1]:1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "- name: llm|- name: vllm|20|It has vllm, web",
                "cluster: llm|cluster: web|20|no HTTP route leads",
                "cluster: llm|cluster_header: x|13|cannot be read",
                "- name: llm|- name: llm;type: LOGICAL_DNS|20|STRICT_DNS",
                "- name: llm|- name: llm;lb_policy: CLUSTER_PROVIDED|21|cannot be steered",
                "- name: llm|- name: llm;lb_subset_config: {}|21|subset",
                "- name: llm|- name: llm;common_lb_config: {locality_weighted_lb_config: {}}|21|load_balancing_policy",
                "- name: llm|- name: llm;name: again|21|comes twice",
                "- name: llm|- name: llm;<<: {}|21|merge keys",
                "- name: web|- name: warmpath|22|did not add it",
                "- name: web|- name: *web|22|anchor",
                "- name: web|- name: [web|23|not valid YAML"
            })
    void aRefusalNamesItsLineAndCause(String from, String to, int line, String cause) {
        assertThatThrownBy(() -> attach(BOOTSTRAP.replace(from, to.replace(";", "\n    ")), "llm"))
                .isInstanceOf(CannotAttachException.class)
                .hasMessageStartingWith("envoy.yaml:" + line + ": ")
                .hasMessageContaining(cause);
    }

    @Test
    void loneCarriageReturnsAreNamed() {
        assertThatThrownBy(() -> attach(BOOTSTRAP.replace('\n', '\r'), "llm")).hasMessageContaining("carriage return");
    }

    @Test
    void aliasesThatMultiplyAreRefused() {
        String multiplying = IntStream.range(1, 40)
                .mapToObj(i -> "a%d: &a%1$d [*a%d, *a%2$d]\n".formatted(i, i - 1))
                .collect(joining("", "a0: &a0 [x]\n", ""));
        assertThatThrownBy(() -> attach(multiplying, "llm")).hasMessageContaining("aliases expanded");
    }
}
