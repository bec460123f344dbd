package io.warmpath.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyClass.Limits;
import io.warmpath.settings.PolicyClass.Order;
import io.warmpath.settings.PolicyClass.Thresholds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyClassFileTest {
    static final String MATRIX = """
            default_policy_family: talk
            uncached_isl_buckets:
              - {min_tokens: 0, bucket: hit}
              - {min_tokens: 2000, bucket: miss}
            policy_classes:
              - {name: talk-hit, policy_family: talk, cache_bucket: hit, quantum: 3000, queue_policy: wspt, prefill_busy_threshold_frac: 4}
              - {name: talk-miss, policy_family: talk, cache_bucket: miss, quantum: 1000, prefill_busy_threshold: 9, request_queue_limit_per_worker: 50}
              - {name: pings, quantum: 100}
            """;
    static final String FLAT = """
            default_policy_class: slow
            policy_classes:
              - {name: fast, quantum: 3000, slo_ttft_ms: 900, controlled_delay: true, decode_busy_threshold_frac: 0.5}
              - {name: slow, quantum: 500, queue_policy: fcfs, slo_ttft_ms: 5}
            """;

    @TempDir
    Path folder;

    private PolicyClassFile read(String yaml) throws IOException {
        return PolicyClassFile.read(Files.writeString(folder.resolve("p.yaml"), yaml));
    }

    @Test
    void readsAMatrix() throws IOException {
        PolicyClassFile file = read(MATRIX);
        ClassProfile profile = file.root();

        assertThat(profile.classOf(null, 1999))
                .isEqualTo(new PolicyClass(
                        "talk-hit",
                        3000,
                        Order.WSPT,
                        new Thresholds(Thresholds.UNSET, 4, Thresholds.UNSET),
                        Limits.NONE,
                        null));
        assertThat(profile.classOf("talk-hit", 2000))
                .isEqualTo(new PolicyClass(
                        "talk-miss",
                        1000,
                        Order.FCFS,
                        new Thresholds(9, Thresholds.UNSET, Thresholds.UNSET),
                        new Limits(50, Limits.UNSET, Limits.UNSET),
                        null));
        assertThat(profile.classOf("pings", 5000).busy()).isEqualTo(Thresholds.NONE);
        assertThat(profile.refusesUnknown()).isFalse();
        assertThat(file.warnings()).isEmpty();
    }

    @Test
    void readsAFlatProfile() throws IOException {
        ClassProfile profile = read(FLAT).root();

        assertThat(profile.classOf("fast", 0))
                .isEqualTo(new PolicyClass(
                        "fast",
                        3000,
                        Order.EDF,
                        new Thresholds(Thresholds.UNSET, Thresholds.UNSET, 0.5),
                        Limits.NONE,
                        Duration.ofMillis(900)));
        assertThat(profile.classOf(null, 0))
                .isEqualTo(new PolicyClass("slow", 500, Order.FCFS, Thresholds.NONE, Limits.NONE, null));
        assertThat(profile.refusesUnknown()).isTrue();
    }

    @Test
    void aModelInheritsNothingAndALoneClassIsTheDefault() throws IOException {
        PolicyClassFile file = read(MATRIX + "models:\n  Org/Big: {policy_classes: [{name: only, quantum: 1}]}\n");

        assertThat(file.models().get("Org/Big").choices()).containsOnlyKeys("only");
        assertThat(file.models().get("Org/Big").defaultChoice()).isEqualTo("only");
    }

    @Test
    void readsAFileAsPeopleSaveIt() throws IOException {
        String saved = "\uFEFF\n"
                + MATRIX.replace("quantum", "Quantum")
                        .replace("wspt", "WSPT")
                        .replace("default_policy_family: talk", "default_policy_family: TALK")
                        .replace("\n", "\r\n\r\n");

        assertThat(read(saved)).isEqualTo(read(MATRIX));
    }

    @Test
    void namesWhatItDoesNotActOn() throws IOException {
        assertThat(read("""
                        router: {use_kv_events: true}
                        worker_selection: {aggregated: default}
                        policy_classes:
                          - name: a
                            quantum: 1
                            busy_worker_ratio: 0.5
                            request_queue_limit_per_worker: 5
                        """).warnings())
                .extracting(warning -> warning.substring(warning.indexOf("p.yaml")))
                .containsExactly(
                        "p.yaml:1: router: Warmpath does not act on this section",
                        "p.yaml:2: worker_selection: Warmpath does not act on this section",
                        "p.yaml:6: policy_classes.busy_worker_ratio: Warmpath does not act on this key",
                        "p.yaml:4: policy_classes: class 'a' has no busy threshold, so it never waits and its limits do nothing");
        assertThat(read("router: {use_kv_events: true}").warnings())
                .last()
                .asString()
                .endsWith("no request will wait");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            matrix | min_tokens: 0,        | min_tokens: 1,             | 3 | must be 0 for the first bucket
            matrix | min_tokens: 2000      | min_tokens: 0              | 4 | rise from each to the next
            matrix | 2000, bucket: miss    | 2000, bucket: hit          | 4 | another bucket already has this name
            matrix | cache_bucket: miss    | cache_bucket: cold         | 7 | one of the buckets (hit, miss), not 'cold'
            matrix | cache_bucket: miss    | cache_bucket: hit          | 7 | class 'talk-hit' already has this bucket
            matrix | talk, cache_bucket: m | other, cache_bucket: m     | 5 | family 'talk' has no class for bucket 'miss'
            matrix | cache_bucket: miss,   | ""                         | 7 | cache_bucket: expected one of the buckets
            matrix | default_policy_family: talk | default_policy_family: pings | 1 | one of the families (talk), not 'pings'
            matrix | name: pings           | name: talk                 | 8 | a family has this name too
            matrix | name: pings           | name: talk-hit             | 8 | another class is already named 'talk-hit'
            matrix | name: pings           | name: a b                  | 8 | expected a name of letters
            matrix | quantum: 100}         | quantum: 0}                | 8 | quantum: expected a whole number from 1
            matrix | ", quantum: 100}"     | }                          | 8 | quantum: expected a whole number from 1
            matrix | quantum: 100}         | quantum: 1, weight: 2}     | 8 | weight: unknown key
            matrix | quantum: 100}         | quantum: 1, slo_ttft_ms: 2} | 8 | belongs to the flat schema
            matrix | wspt                  | edf                        | 6 | one of fcfs, wspt, not 'edf'
            matrix | _frac: 4              | _frac: .inf                | 6 | expected a number from 0
            matrix | _worker: 50           | _worker: -1                | 7 | expected a whole number from 0 up
            flat   | fcfs                  | lcfs                       | 4 | one of fcfs, wspt, edf, not 'lcfs'
            flat   | slo_ttft_ms: 5        | controlled_delay: true     | 4 | needs queue_policy: edf
            flat   | slo_ttft_ms: 5        | slo_ttft_ms: 4294967296    | 4 | from 1 to 4294967295
            flat   | slo_ttft_ms: 5        | policy_family: a           | 4 | needs default_policy_family
            flat   | class: slow           | class: quick               | 1 | one of the classes (fast, slow), not 'quick'
            flat   | default_policy_class: slow | ""                    | 2 | default_policy_class: expected one of the classes
            flat   | default_policy_class  | default_class              | 1 | default_class: unknown key
            """)
    void aMistakeIsNamedWithItsLine(String schema, String right, String wrong, int line, String cause) {
        String yaml = (schema.equals("flat") ? FLAT : MATRIX).replace(right, wrong);

        assertThatThrownBy(() -> read(yaml))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining("p.yaml:" + line + ": ")
                .hasMessageContaining(cause);
    }

    @Test
    void anEmptyFileIsAMistake() {
        assertThatThrownBy(() -> read("# nothing yet\n")).hasMessageContaining("expected policy_classes");
    }

    @Test
    void aConfigurationNamesAPolicyFileBesideItself() throws IOException {
        ClassProfile profile = read(FLAT).root();
        Path config = Files.writeString(folder.resolve("warmpath.yaml"), """
                workers: ['127.0.0.1:8000']
                limits: {held_mib: 64}
                admission: {policy_classes: p.yaml, max_num_batched_tokens: 2048, max_wait_ms: 500, reject_status: 529}
                """);

        ServerConfig read = ConfigReader.read(config, Overrides.NONE);

        assertThat(read.routing().admission())
                .isEqualTo(new AdmissionSettings(profile, Map.of(), 2048, Duration.ofMillis(500), 32 << 20));
        assertThat(read.rejectStatus()).isEqualTo(529);
    }

    @Test
    void sessionsWaitOnlyWhenAskedAndNeverLongerThanEnvoyCanHoldThem() {
        String workers = "workers: ['127.0.0.1:8000']\n";

        assertThat(ConfigReader.read(workers + "admission: {max_session_wait_ms: 5}", "w.yaml")
                        .longestWait())
                .isZero();
        assertThat(ConfigReader.read(workers + "admission: {sessions: true}", "w.yaml")
                        .longestWait())
                .hasSeconds(300);
        assertThatThrownBy(() -> ConfigReader.read(
                        workers + "admission: {sessions: true, max_session_wait_ms: 1800001}", "w.yaml"))
                .hasMessageContaining("admission.max_session_wait_ms");
    }
}
