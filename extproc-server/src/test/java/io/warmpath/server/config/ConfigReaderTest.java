package io.warmpath.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.settings.RoutingSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigReaderTest {
    private static final String CLEAN = """
            workers:
              - 10.0.0.1:8000
              - address: 10.0.0.2:8000
                kv_events: 6000
                kv_replay: none
            kv_events:
              replay_port: 5600
            models:
              m:
                tokenizer: org/name
                chat_template_kwargs: {enable_thinking: false, depth: 2}
            routing:
              self_check: false
            """;

    @TempDir
    Path folder;

    private static Overrides workers(String... addresses) {
        return new Overrides(List.of(addresses), null, null, null, null, Overrides.Serving.NONE);
    }

    @Test
    void readsWorkersModelsAndDefaults() {
        ServerConfig config = ConfigReader.read(CLEAN, "w.yaml");

        assertThat(config.workers().get(0).events())
                .isEqualTo(new WorkerConfig.Events(
                        Addresses.parse("10.0.0.1:5557"), false, Addresses.parse("10.0.0.1:5600")));
        assertThat(config.workers().get(1).events())
                .isEqualTo(new WorkerConfig.Events(Addresses.parse("10.0.0.2:6000"), false, null));
        assertThat(config.modelOf(config.workers().get(0).model(), List.of("alias", "m")))
                .isEqualTo(new ModelConfig("org/name", null, Map.of("enable_thinking", false, "depth", 2L)));
        assertThat(config.routing().selfCheck()).isFalse();
        assertThat(config.server().port()).isEqualTo(9002);
        assertThat(config.server().bind().isLoopbackAddress()).isTrue();
    }

    @Test
    void aFileAsPeopleSaveItReadsAsACleanOne() throws IOException {
        String saved = "\uFEFF"
                + CLEAN.replace("workers", "Workers").replace("none", "NONE").replace("\n", "\r\n\r\n");
        for (String charset : List.of("UTF-8", "UTF-16LE")) {
            ServerConfig clean = ConfigReader.read(Files.writeString(folder.resolve("w.yaml"), CLEAN), Overrides.NONE);
            Path file = Files.write(folder.resolve("w.yaml"), saved.getBytes(charset));
            assertThat(ConfigReader.read(file, Overrides.NONE)).isEqualTo(clean);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            routing:;  selfcheck: true                | w.yaml:3: routing.selfcheck: unknown key; allowed here: policy, self_check
            routing:;  policy: fastest                | w.yaml:3: routing.policy: expected one of warmpath, cache-aware,
            routing:;  policy: {name: lmetric, k: 1}  | w.yaml:3: routing.policy.k: unknown key; allowed here: name
            routing:;  policy: {threshold_percent: 1} | w.yaml:3: routing.policy: needs a 'name'
            routing:;  policy: {name: kv-cost, router_temperature: NaN} | expected a number from 0 to 1000, not 'NaN'
            routing:;  prefill_exchange: nixl         | w.yaml:3: routing.prefill_exchange: expected sidecar or direct, not 'nixl'
            routing:;  prefill_timeout_ms: 5000       | w.yaml:3: routing.prefill_timeout_ms: has no effect without
            routing:;  remote_prefill_tokens: often   | w.yaml:3: routing.remote_prefill_tokens: expected auto or a whole number
            server:;  port: 70000                     | w.yaml:3: server.port: expected a whole number from 0 to 65535
            server:;  port: 9090                      | must differ
            limits: 7                                 | w.yaml:2: limits: expected lines of 'key: value'
            WORKERS: []                               | w.yaml:2: WORKERS: already set on line 1
            models:;  m:;    template: absent.jinja   | w.yaml:4: models.m.template: there is no file
            models:;  m:;    tokenizer: /no/where     | w.yaml:4: models.m.tokenizer: there is no folder
            routing:;\u00a0\u00a0shadow: true;limits: {}  | w.yaml:3: U+00A0 looks like a space
            tenants: {salt: always}                   | w.yaml:2: tenants.salt: expected true, false or required
            models:;  a: {aliases: [x]};  b: {aliases: [x]} | w.yaml:4: models.b.aliases: 'x' already names the model a
            models:;  a: {aliases: [b]};  b: {}       | w.yaml:3: models.a.aliases: 'b' already names the model b
            routing: {policy                          | not valid YAML
            """)
    void aMistakeIsNamedWithItsPlaceAndWhatIsAllowed(String lines, String message) {
        assertThatThrownBy(() -> ConfigReader.read("workers: [10.0.0.1:8000]\n" + lines.replace(';', '\n'), "w.yaml"))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.0.0.1", "http://10.0.0.1:8000", "10.0.0.1:0", "0.0.0.0:8000", "10.0.0.9:8000"})
    void aBadOrRepeatedAddressIsRefused(String address) {
        assertThatThrownBy(() -> ConfigReader.read(null, workers("10.0.0.9:8000", address)))
                .hasMessageStartingWith("--workers: ")
                .hasMessageContaining(address);
    }

    @Test
    void workersOnOneHostNeverShareAnEventEndpoint() {
        ServerConfig config = ConfigReader.read(null, workers("10.0.0.1:8000", "10.0.0.1:8001", "[fd00::1]:8000"));

        assertThat(config.workers())
                .extracting(worker -> worker.events() != null)
                .containsExactly(false, false, true);
        assertThat(config.warnings()).singleElement().asString().contains("10.0.0.1:5557");
        assertThatThrownBy(() -> ConfigReader.read("""
                        workers:
                          - {address: "10.0.0.1:8000", kv_events: 6000}
                          - {address: "10.0.0.1:8001", kv_events: 6000}
                        """, "w.yaml"))
                .hasMessageStartingWith("w.yaml:3: workers.kv_events: another worker");
    }

    @Test
    void policiesHaveTheirOwnSettingsAndCanDifferByModel() {
        RoutingSettings routing = ConfigReader.read("""
                workers: [10.0.0.1:8000]
                routing: {policy: Least-Request, session_header: X-Session}
                models: {m: {policy: {NAME: cache-aware, balance_rel_threshold: 1.1}}}
                """, "w.yaml").routing();

        assertThat(routing.policy().name()).isEqualTo(PolicyName.LEAST_REQUEST);
        assertThat(routing.policyByModel()).isEqualTo(Map.of("m", new PolicySettings.CacheAware(0.3, 64, 1.1)));
        assertThat(routing.affinity()).isEqualTo(new AffinitySettings("x-session", false, true));
    }

    @Test
    void flagsOverrideTheFile() throws IOException {
        Path file = Files.writeString(folder.resolve("w.yaml"), CLEAN);
        ServerConfig config =
                ConfigReader.read(file, new Overrides(null, "org/other", 0, null, null, Overrides.Serving.NONE));

        assertThat(config.workers()).allMatch(worker -> worker.events() == null);
        assertThat(config.modelOf(config.workers().get(0).model(), List.of("m")).tokenizer())
                .isEqualTo("org/other");
    }

    @ParameterizedTest
    @CsvSource({
        "claude-haiku-4, small",
        "claude-3-haiku-x, small",
        "claude-opus, large",
        "claude-, large",
        "claude-haiku, exact",
        "gpt-5, rest",
        "aba, rest",
        "abba, small"
    })
    void theMostParticularAliasWins(String name, String model) {
        ServerConfig config = ConfigReader.read("""
                workers: [10.0.0.1:8000]
                models:
                  rest: {aliases: ['*']}
                  large: {aliases: ['claude-*']}
                  small: {aliases: ['claude-*haiku*', 'ab*ba']}
                  exact: {aliases: [claude-haiku]}
                """, "w.yaml");
        assertThat(config.aliases().resolve(name)).isEqualTo(model);
    }

    @ParameterizedTest
    @CsvSource({
        "'', false, 512",
        "remote_prefill_tokens: Auto, false, 0",
        "prefill_exchange: Direct, true, 0",
        "'prefill_exchange: direct, remote_prefill_tokens: 64', true, 64"
    })
    void onlyTheDirectExchangeDecidesByCostUnasked(String keys, boolean direct, int tokens) {
        PrefillSettings prefill = ConfigReader.read("workers: [10.0.0.1:8000]\nrouting: {" + keys + "}", "w.yaml")
                .routing()
                .steering()
                .prefill();

        assertThat(prefill.direct()).isEqualTo(direct);
        assertThat(prefill.remoteTokens().orElse(0)).isEqualTo(tokens);
    }
}
