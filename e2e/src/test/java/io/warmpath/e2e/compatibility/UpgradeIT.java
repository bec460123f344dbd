package io.warmpath.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.LastRelease;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A gateway and a server of different releases work together, as they must during an upgrade or a rollback. */
class UpgradeIT {
    @ParameterizedTest
    @CsvSource({"true, BUFFERED", "true, DUPLEX", "false, BUFFERED"})
    void envoysFileMayComeFromTheOtherRelease(boolean serverIsNew, BodyMode mode) throws Exception {
        Path release = LastRelease.jar();
        assumeTrue(release != null, "the last release is not in this checkout's history");
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 3, null);
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries(""))
                        .jar(serverIsNew ? Jar.built() : release)
                        .envoyConfigBy(serverIsNew ? release : Jar.built())
                        .start()) {
            deployment.awaitUsable(workers.names());
            Client client = deployment
                    .envoy(yaml -> yaml, "--body-mode=" + mode, "--envoy-version=" + Envoy.version())
                    .client();
            Conversation chat = new Conversation();
            String holder = client.chat(chat.body()).ok().worker();

            for (int turn = 0; turn < 4; turn++) {
                Reply reply = client.chat(chat.nextTurn().body()).ok();
                assertThat(reply.worker()).isEqualTo(holder);
                assertThat(reply.engineCachedTokens()).isGreaterThan(250);
            }
            deployment.assertLeftClean();
        }
    }
}
