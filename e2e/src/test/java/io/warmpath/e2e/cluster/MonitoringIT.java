package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The dashboard and the KEDA query in a real Prometheus, and the alerts under promtool. */
@Tag("cluster")
class MonitoringIT {
    private static final Path MONITORING = Assets.root().resolve("envoy-config/monitoring");

    @Test
    void promtoolPassesTheAlertsTests() throws Exception {
        assertThat(Tool.output(
                        "promtool",
                        "test",
                        "rules",
                        MONITORING.resolve("alerts-test.yaml").toString()))
                .contains("SUCCESS");
    }

    @Test
    void everyQueryHasData() throws Exception {
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 2, null, EngineSpec.DEFAULT);
                Deployment steering =
                        new Deployment("workers:\n" + workers.entries("") + "admission: {policy_classes: '"
                                + Assets.root().resolve("examples/policy-classes.yaml") + "'}\n");
                Deployment shadow = new Deployment.Setup("workers:\n" + workers.entries(""))
                        .routing("shadow: true")
                        .start()) {
            List<String> queries = new ArrayList<>(new ObjectMapper()
                    .readTree(MONITORING.resolve("dashboard.json").toFile())
                    .findValuesAsText("expr"));
            queries.add(Gateways.documents(Files.readString(Assets.root().resolve("examples/kubernetes/keda.yaml")))
                    .get(0)
                    .findValue("query")
                    .asText());
            assertThat(queries).hasSizeGreaterThan(12);

            try (Prometheus prometheus = new Prometheus("groups: []", steering, shadow)) {
                eventually(() -> {
                    for (Deployment deployment : List.of(steering, shadow)) {
                        Conversation chat = new Conversation();
                        deployment
                                .client(BodyMode.BUFFERED)
                                .chat(streamed(chat))
                                .ok();
                        deployment
                                .client(BodyMode.BUFFERED)
                                .chat(streamed(chat.nextTurn()))
                                .ok();
                    }
                    for (String query : queries) {
                        assertThat(prometheus
                                        .query(query.replace("$__rate_interval", "1m"))
                                        .findValues("value"))
                                .as(query)
                                .anyMatch(sample -> !sample.get(1).asText().equals("NaN"));
                    }
                });
            }
        }
    }

    private static String streamed(Conversation chat) {
        ObjectNode body = chat.request().put("stream", true).put("max_tokens", 4);
        body.putObject("stream_options").put("include_usage", true);
        return body.toString();
    }
}
