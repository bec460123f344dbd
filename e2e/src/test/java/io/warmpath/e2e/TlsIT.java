package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Certificates;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.Test;

/** TLS from Envoy to Warmpath, and from both to the workers. */
class TlsIT {
    @Test
    void aSelfSignedPickerServesWorkersThatNeedTlsAndAKey() throws Exception {
        Certificates authority = new Certificates();
        try (ScriptedWorkers workers = new ScriptedWorkers(authority.serverContext(), "the-key");
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries() + "worker_tls: {ca: '"
                                + authority.issue().resolve("ca.crt") + "'}\n")
                        .server("tls: self_signed")
                        .variable("WARMPATH_WORKER_API_KEY", "the-key")
                        .start()) {
            deployment.awaitUsable(workers.names());
            Client client = deployment.client(BodyMode.DUPLEX);

            assertThat(client.chat(new Conversation().body()).ok().decision("mode"))
                    .isEqualTo("tokens");
            assertThat(client.get("/v1/models", "authorization", "Bearer the-key")
                            .ok()
                            .worker())
                    .as("who lists the models")
                    .isNull();
            assertThat(client.get("/v1/models", "authorization", "Bearer another")
                            .worker())
                    .isIn(workers.names());
            deployment.assertLeftClean();
        }
    }

    @Test
    void mutualTlsAdmitsOnlyTheCurrentAuthoritysClients() throws Exception {
        Certificates old = new Certificates();
        Certificates renewed = new Certificates();
        Path served = old.issue();
        String files = "tls: {cert: '%1$s/tls.crt', key: '%1$s/tls.key', client_ca: '%1$s/ca.crt'}".formatted(served);
        try (ScriptedWorkers workers = new ScriptedWorkers(1);
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries())
                        .server(files)
                        .start()) {
            Client first =
                    deployment.envoy(yaml -> yaml, "--tls-dir=" + old.issue()).client();
            assertThat(first.chat(new Conversation().body()).ok().decision("worker"))
                    .isNotNull();

            // It trusts Warmpath, but shows a certificate that Warmpath does not trust.
            Path foreign = renewed.issue();
            Files.copy(served.resolve("ca.crt"), foreign.resolve("ca.crt"), StandardCopyOption.REPLACE_EXISTING);
            Envoy stranger = deployment.envoy(
                    yaml -> yaml,
                    "--tls-dir=" + foreign,
                    "--replicas=" + Loopback.name(deployment.server().ports().extProc()));
            eventually(() -> assertThat(stranger.stat("cluster.warmpath.health_check.failure"))
                    .isPositive());
            assertThat(stranger.client().chat(new Conversation().body()).ok().decision("worker"))
                    .isNull();

            Files.copy(foreign.resolve("tls.key"), served.resolve("tls.key"), StandardCopyOption.REPLACE_EXISTING);
            eventually(() -> assertThat(deployment.server().log())
                    .contains("Kept the old certificates", "is not the key of the certificate"));

            renewed.issueInto(served);
            Client second = deployment
                    .envoy(yaml -> yaml, "--tls-dir=" + renewed.issue())
                    .client();
            assertThat(second.chat(new Conversation().body()).ok().decision("worker"))
                    .isNotNull();
            assertThat(first.chat(new Conversation().body()).ok().decision("worker"))
                    .as("on the connection that was open")
                    .isNotNull();
        }
    }
}
