package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code serve --record} behind Envoy, and {@code replay} of what it wrote. */
class RecordingIT {
    private static final String SECRET = "sixteen characters or more";

    private static Deployment record(SimulatedWorkers workers, Path file, String keys, String routing)
            throws Exception {
        Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries("") + "observe: {record: {file: '"
                        + file + "', " + keys + "}}\n")
                .routing(routing)
                .variable("WARMPATH_SECRET", SECRET)
                .start();
        deployment.awaitUsable(workers.names());
        return deployment;
    }

    /** Returns the share of prompt tokens that the engines had cached. */
    private static double converse(Deployment deployment, int conversations) throws Exception {
        double prompt = 0;
        double cached = 0;
        for (int i = 0; i < conversations; i++) {
            Conversation chat = new Conversation(Workers.MODEL, "A confidential instruction.", 500);
            for (int turn = 0; turn < 3; turn++) {
                Reply reply = deployment
                        .client(BodyMode.BUFFERED)
                        .chat(chat.nextTurn(100).body(), "x-gateway-inference-fairness-id", "acme-corporation")
                        .ok();
                prompt += reply.enginePromptTokens();
                cached += reply.engineCachedTokens();
            }
        }
        return cached / prompt;
    }

    private static List<JsonNode> requestsIn(Path file, Deployment deployment) throws Exception {
        deployment.server().terminate();
        eventually(() -> assertThat(deployment.server().isAlive()).isFalse());
        return new ObjectMapper()
                .readerFor(JsonNode.class).<JsonNode>readValues(file.toFile()).readAll().stream()
                        .filter(line -> line.has("outcome"))
                        .toList();
    }

    @ParameterizedTest
    @CsvSource({"false, warmpath", "true, round-robin"})
    void itHoldsNoTextAndItsReplayHitsAsTheEnginesDid(boolean shadow, String policy) throws Exception {
        Path file = Jar.scratchFolder().resolve("traffic.jsonl");
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 3, null);
                Deployment deployment = record(workers, file, "", "shadow: " + shadow)) {
            double cached = converse(deployment, 12);

            List<JsonNode> requests = requestsIn(file, deployment);
            assertThat(requests).hasSize(36).allMatch(request -> request.has("tenant"));
            assertThat(requests.stream()
                            .collect(groupingBy(request -> request.get("conversation"), counting()))
                            .values())
                    .containsOnly(3L);
            assertThat(Files.readString(file)).doesNotContain("confidential", "river", "acme", SECRET);

            Path report = Jar.scratchFile(".json");
            Jar.run("replay", file.toString(), "--policy=warmpath", "--json=" + report)
                    .ok();
            JsonNode closeness = new ObjectMapper().readTree(report.toFile()).get("recording");
            assertThat(closeness.get("policy").asText()).isEqualTo(policy);
            assertThat(closeness.findValues("cached_share"))
                    .hasSize(2)
                    .allSatisfy(share -> assertThat(share.doubleValue()).isCloseTo(cached, within(0.03)));
        }
    }

    @Test
    void aSampleHasWholeConversationsAndALostFolderFailsNoRequest() throws Exception {
        Path file = Jar.scratchFolder().resolve("traffic.jsonl");
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 2, null);
                Deployment deployment = record(workers, file, "conversation_share: 0.5", "")) {
            Files.delete(file);
            Files.delete(file.getParent());
            eventually(() -> {
                converse(deployment, 1);
                assertThat(deployment.metrics().sum("warmpath_recorded_requests_total", "result", "dropped"))
                        .isPositive();
            });
            assertThat(deployment.server().status().get("/").text()).contains("The recording is losing requests");
            Files.createDirectory(file.getParent());

            converse(deployment, 40);

            List<Long> turns = List.copyOf(requestsIn(file, deployment).stream()
                    .collect(groupingBy(request -> request.get("conversation"), LinkedHashMap::new, counting()))
                    .values());
            // The first may have begun while the folder was gone.
            assertThat(turns.subList(1, turns.size())).hasSizeBetween(7, 36).containsOnly(3L);
        }
    }
}
