package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Two replicas behind one Envoy, on a worker that counts as busy while it has any request of theirs. */
class RollingRestartIT {
    @Test
    void inDuplexItCutsNoStreamAndNoQueuedRequest() throws Exception {
        Path classes = Files.writeString(Jar.scratchFile(".yaml"), """
                default_policy_class: patient
                policy_classes:
                - {name: patient, quantum: 1000, decode_busy_threshold_frac: 0}
                - {name: open, quantum: 1000}
                """);
        try (ScriptedWorkers workers = new ScriptedWorkers(1)) {
            String settings = "workers:\n" + workers.entries() + "admission: {policy_classes: '" + classes + "'}\n";
            try (Deployment first = new Deployment(settings);
                    Deployment second = new Deployment(settings)) {
                Envoy envoy = first.envoy(yaml -> yaml, "--body-mode=duplex", Server.asReplicas(first, second));
                for (Deployment leaving : List.of(first, second)) {
                    envoy.awaitProcessors(2);
                    restart(leaving, envoy, workers);
                }
                envoy.assertDidNotFailOpen();
            }
        }
    }

    private static void restart(Deployment leaving, Envoy envoy, ScriptedWorkers workers) throws Exception {
        workers.reset();
        workers.hold();
        List<CompletableFuture<Reply>> streams = new ArrayList<>();
        List<Call> generating = new ArrayList<>();
        while (leaving.metrics().load() == 0) {
            streams.add(envoy.client()
                    .postAsync(Client.CHAT, new Conversation().body(), "x-warmpath-policy-class", "open"));
            generating.add(workers.next().startStream().send("first "));
        }
        workers.answerWith(call -> call.reply(200, "{}"));
        List<CompletableFuture<Reply>> others = new ArrayList<>();
        eventually(() -> {
            others.add(envoy.client().postAsync(Client.CHAT, new Conversation().body()));
            assertThat(leaving.metrics().sum("warmpath_queue_requests")).isGreaterThan(1);
        });

        leaving.server().terminate();
        eventually(() -> {
            envoy.client()
                    .chat(new Conversation().body(), "x-warmpath-policy-class", "open")
                    .ok();
            assertThat(Grpc.isListening(leaving.server().ports().extProc()))
                    .as("taking new streams")
                    .isFalse();
        });
        assertThat(leaving.metrics().sum("warmpath_queue_requests")).isGreaterThan(1);
        for (Call call : generating) {
            call.send("last").end();
        }

        assertThat(streams).extracting(stream -> stream.join().text()).containsOnly("first last");
        assertThat(others).extracting(reply -> reply.join().status()).containsOnly(200);
        eventually(() -> assertThat(leaving.server().isAlive()).isFalse());
        leaving.restartServer();
    }
}
