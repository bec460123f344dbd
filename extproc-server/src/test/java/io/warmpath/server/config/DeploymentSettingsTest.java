package io.warmpath.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys about pools, discovery, tenants and TLS. */
class DeploymentSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {workers: ['10.0.0.1:1'], discovery: {dns: 'a:1'}}                    | discovery: a pool has either 'workers' or 'discovery'
            {discovery: {dns: 'a:1', selector: a=b}}                              | discovery: needs exactly one of
            {discovery: {dns: vllm}}                                              | discovery.dns: 'vllm' is not HOST:PORT
            {discovery: {inference_pool: llm, port: 1}}                           | discovery.port: goes only with 'selector'
            {discovery: {file: a.yaml}, eds_file: ./a.yaml}                       | Warmpath overwrites the eds_file
            {workers: ['10.0.0.1:1'], eds_file: w.yaml}                           | Warmpath overwrites the eds_file
            {workers: ['10.0.0.1:1'], pools: {b: {workers: ['10.0.0.1:1']}}}      | worker 10.0.0.1:1 is listed twice
            {pools: {Canary: {workers: []}}}                                      | pools.Canary: a pool's name has lower-case
            {pools: {a: {weight: 5}}}                                             | pools.a: a pool needs 'workers' or 'discovery'
            {pools: {a: {workers: [], weight: 60}, b: {workers: [], weight: 60}}} | add up to more than 100
            {workers: [{address: '10.0.0.1:1', role: both}]}                      | role: expected one of decode, prefill, not 'both'
            {workers: ['10.0.0.1:1'], tenants: {trust_headers: [all]}}            | expected one of tenant, priority, class, model_rewrite
            {workers: ['10.0.0.1:1'], tenants: {metadata: [sub]}}                 | expected NAMESPACE:KEY
            {workers: ['10.0.0.1:1'], server: {tls: {cert: a}}}                   | server.tls: cert and key go together
            {workers: ['10.0.0.1:1'], server: {tls: true}}                        | server.tls: expected self_signed
            {workers: ['10.0.0.1:1'], replicas: {valkey: 'redis://:hush@a:1'}}    | the password goes in WARMPATH_VALKEY_PASSWORD
            {workers: ['10.0.0.1:1'], replicas: {valkey: ['a:1', 'b:1']}}         | replicas.valkey: several addresses need
            {workers: ['10.0.0.1:1'], replicas: {valkey: [], cluster: true}}      | replicas.valkey: expected at least one
            {workers: ['10.0.0.1:1'], replicas: {valkey: 'a:1', sentinel: {}}}    | replicas.sentinel.primary: expected the name
            {workers: ['10.0.0.1:1'], replicas: {valkey: 'a:1', tls: ca.crt}}     | replicas.tls: expected true, false, or the keys
            {workers: ['10.0.0.1:1'], replicas: {valkey: 'a:1', cluster: on, sentinel: {primary: a}}} | has both cluster and sentinel
            {workers: ['10.0.0.1:1'], observe: {otlp_endpoint: 'collector:4318'}} | is not a URL
            """)
    void aMistakeIsNamedWithItsPlace(String yaml, String message) {
        assertThatThrownBy(() -> ConfigReader.read(yaml, "w.yaml"))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith("w.yaml:1")
                .hasMessageContaining(message)
                .hasMessageNotContaining("hush");
    }

    @Test
    void withATenantsSectionOnlyWhatItListsIsTrusted() {
        assertThat(read("").tenants().trusted())
                .doesNotContain(TenantConfig.Trust.MODEL_REWRITE)
                .contains(TenantConfig.Trust.CLASS);
        assertThat(read("tenants: {salt: false}").tenants().trusted()).isEmpty();
        assertThat(read("tenants: {trust_headers: [Model-Rewrite]}").tenants().trusted())
                .containsExactly(TenantConfig.Trust.MODEL_REWRITE);
    }

    @Test
    void aReloadNamesWhatItCannotApply() {
        assertThat(read("server: {port: 1}\nrouting: {shadow: true}\nreplicas: {valkey: 'a:1'}")
                        .needingRestart(read("")))
                .containsExactly("replicas", "server");
    }

    @Test
    void anEmptyFileOfWorkersIsNotTakenForNoWorkers(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("workers.yaml"), "");
        assertThatThrownBy(() -> WorkerFile.read(file, read("").eventPorts()))
                .hasMessageContaining("write [] for no workers");
    }

    private static ServerConfig read(String more) {
        return ConfigReader.read("workers: ['10.0.0.1:8000']\n" + more, "w.yaml");
    }
}
