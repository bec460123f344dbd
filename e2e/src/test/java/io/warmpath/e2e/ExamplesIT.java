package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each example, with its ports changed to those of simulated workers: two of "chat", then two of "code". */
class ExamplesIT {
    private static final Path EXAMPLES = Assets.root().resolve("examples");
    private static final Pattern PORT = Pattern.compile("\\b(80|56|57)0([1-4])\\b");

    private static final String POLICY_CLASSES = "policy-classes.yaml";

    @Test
    void thePolicyClassesAreValidAndAdmitToAnIdleFleet() throws Exception {
        Path classes = EXAMPLES.resolve(POLICY_CLASSES);
        assertThat(Jar.run("check", "--policy-classes=" + classes).out())
                .endsWith("are valid.\n")
                .doesNotContain("Warning");

        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 1, null);
                Deployment deployment = new Deployment(
                        "workers:\n" + workers.entries("") + "admission: {policy_classes: '" + classes + "'}\n")) {
            deployment.awaitUsable(workers.names());
            for (String name : List.of("chat", "agents", "batch")) {
                Reply reply = deployment
                        .client(BodyMode.BUFFERED)
                        .chat(new Conversation().body(), "x-warmpath-policy-class", name);
                assertThat(reply.ok().decision("policy-class")).isEqualTo(name);
            }
        }
    }

    static List<String> examples() throws IOException {
        try (Stream<Path> files = Files.list(EXAMPLES)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".yaml") && !name.equals(POLICY_CLASSES))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("examples")
    void aSecondTurnIsRoutedByItsExactTokens(String name) throws Exception {
        String example = Files.readString(EXAMPLES.resolve(name));
        String expectedMode = name.equals("no-events.yaml") ? "tokens" : "events";
        try (SimulatedWorkers chat = new SimulatedWorkers("chat", 2, null);
                SimulatedWorkers code = new SimulatedWorkers("code", 2, null);
                Deployment deployment = new Deployment(withPortsOf(chat, code, example))) {
            Client client = deployment.client(BodyMode.BUFFERED);
            for (SimulatedWorkers workers : example.contains("[code]") ? List.of(chat, code) : List.of(chat)) {
                deployment.awaitUsable(workers.names());
                // Events may be published before Warmpath has subscribed.
                eventually(() -> {
                    Conversation conversation = new Conversation(workers.model());
                    Reply first = client.chat(conversation.body()).ok();
                    Reply second = client.chat(conversation.nextTurn().body()).ok();

                    assertThat(second.worker()).isEqualTo(first.worker());
                    assertThat(second.decision("mode")).isEqualTo(expectedMode);
                    assertThat(second.predictedPromptTokens()).isEqualTo(second.enginePromptTokens());
                    assertThat(second.predictedCachedTokens()).isGreaterThan(250);
                });
            }
            deployment.assertLeftClean();
        }
    }

    private static String withPortsOf(SimulatedWorkers chat, SimulatedWorkers code, String example) {
        List<SimulatedWorker> workers = new ArrayList<>(chat.all());
        workers.addAll(code.all());
        return PORT.matcher(example).replaceAll(port -> {
            SimulatedWorker worker = workers.get(Integer.parseInt(port.group(2)) - 1);
            return Integer.toString(
                    switch (port.group(1)) {
                        case "80" -> worker.address().getPort();
                        case "56" -> worker.eventPort();
                        default -> worker.replayPort();
                    });
        });
    }
}
