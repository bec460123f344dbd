package io.warmpath.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.ApiServer;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What we print for Kubernetes, against the published schemas and their rules. */
@Tag("cluster")
@ExtendWith(Shared.class)
class SchemasIT {
    private static final String BY_LABEL = "discovery: {selector: 'app=vllm, tier=1'}";

    private static Jar.Result validate(ApiServer api, String yaml) throws Exception {
        return api.tryKubectl("create", "--dry-run=server", "--validate=strict", ApiServer.file(yaml));
    }

    private static String generate(String config, String flags) throws Exception {
        Path file = Files.writeString(Jar.scratchFile(".yaml"), config.replace(';', '\n'));
        Jar.Result generated = Jar.run(("envoy-config --gateway=edge --config=" + file + " " + flags).split(" "));
        assertThat(generated.status()).as(generated.err()).isZero();
        return generated.out();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "--target=istio --workers-service=vllm|1|" + BY_LABEL,
                "--target=istio --workers-service=vllm --envoy-version=1.38 --body-mode=duplex --access-log=/dev/stdout|5|"
                        + BY_LABEL + ";server: {tls: {cert: a, key: b, client_ca: c}}",
                "--target=inference-pool --envoy-version=1.39|6|" + BY_LABEL + ";server: {tls: self_signed}",
                "--target=inference-pool|3|discovery: {inference_pool: llm};server: {tls: {cert: a, key: b}}",
                "--target=envoy-gateway|3|" + BY_LABEL + ";models: {chat: {wait_for_worker_ms: 1500000}}",
                "--target=envoy-gateway --body-mode=duplex|4|" + BY_LABEL + ";server: {tls: {cert: a, key: b}}"
            })
    void generatedResourcesAreValid(String flags, int resources, String config, ApiServer api) throws Exception {
        Jar.Result result = validate(api, generate(config, flags));

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).hasLineCount(resources);
    }

    @Test
    void theKedaExampleIsValid(ApiServer api) throws Exception {
        assertThat(validate(api, Files.readString(Assets.root().resolve("examples/kubernetes/keda.yaml")))
                        .out())
                .contains("created");
    }

    @Test
    void aMisspeltFieldWouldBeCaught(ApiServer api) throws Exception {
        assertThat(validate(
                                api,
                                generate(BY_LABEL, "--target=envoy-gateway")
                                        .replace("endpointOverride", "endpointOverrides"))
                        .err())
                .contains("unknown field");
    }
}
