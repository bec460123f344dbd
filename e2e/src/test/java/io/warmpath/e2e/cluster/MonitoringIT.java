package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Tool;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.testing.Assets;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The dashboard, the alerts and the KEDA query in a real Prometheus, and the status page in Chromium. */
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
        InetSocketAddress address = Loopback.free();
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 2, null);
                Deployment steering =
                        new Deployment("workers:\n" + workers.entries("") + "admission: {policy_classes: '"
                                + Assets.root().resolve("examples/policy-classes.yaml") + "'}\n");
                Deployment shadow = new Deployment.Setup("workers:\n" + workers.entries(""))
                        .routing("shadow: true")
                        .start()) {
            Path config = Files.writeString(Jar.scratchFile(".yaml"), """
                    global: {scrape_interval: 1s}
                    scrape_configs: [{job_name: warmpath, static_configs: [{targets: ['%s', '%s']}]}]
                    """.formatted(
                            Loopback.name(steering.server().ports().metrics()),
                            Loopback.name(shadow.server().ports().metrics())));
            List<String> queries = new ArrayList<>(new ObjectMapper()
                    .readTree(MONITORING.resolve("dashboard.json").toFile())
                    .findValuesAsText("expr"));
            queries.add(Gateways.documents(Files.readString(Assets.root().resolve("examples/kubernetes/keda.yaml")))
                    .get(0)
                    .findValue("query")
                    .asText());
            assertThat(queries).hasSizeGreaterThan(12);

            Tool prometheus = Tool.serving(
                    address,
                    "prometheus",
                    "--config.file=" + config,
                    "--web.listen-address=" + Loopback.name(address),
                    "--storage.tsdb.path=" + Jar.scratchFolder());
            try (prometheus) {
                eventually(() -> {
                    for (Deployment deployment : List.of(steering, shadow)) {
                        Conversation chat = new Conversation();
                        deployment.client(BodyMode.BUFFERED).chat(chat.body()).ok();
                        deployment
                                .client(BodyMode.BUFFERED)
                                .chat(chat.nextTurn().body())
                                .ok();
                    }
                    for (String query : queries) {
                        JsonNode answer = new Client(address)
                                .get("/api/v1/query?query="
                                        + URLEncoder.encode(query.replace("$__rate_interval", "1m"), UTF_8))
                                .ok()
                                .json();
                        assertThat(answer.findValues("value"))
                                .as(query)
                                .anyMatch(sample -> !sample.get(1).asText().equals("NaN"));
                    }
                });
            }
        }
    }

    @Test
    void markupInANameStaysTextInABrowser() throws Exception {
        String markup = "<img src=x onerror=document.title='run'><b>bold</b>";
        try (ScriptedWorkers workers = new ScriptedWorkers(markup, 2);
                Deployment deployment = new Deployment("workers:\n" + workers.entries())) {
            deployment.awaitUsable(workers.names());
            Conversation chat = new Conversation(markup);
            deployment.client(BodyMode.BUFFERED).chat(chat.body()).ok();
            deployment
                    .client(BodyMode.BUFFERED)
                    .chat(chat.nextTurn().body(), "x-request-id", "<i>italic</i>")
                    .ok();

            String document = Jar.finish(new ProcessBuilder(
                            "chromium",
                            "--headless",
                            "--no-sandbox",
                            "--disable-background-networking",
                            "--no-proxy-server",
                            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                            "--user-data-dir=" + Jar.scratchFolder(),
                            "--dump-dom",
                            "http://"
                                    + Loopback.name(deployment.server().ports().metrics()) + "/"))
                    .out();

            assertThat(document)
                    .contains(
                            "<title>Warmpath</title>",
                            "&lt;b&gt;bold&lt;/b&gt;",
                            "&lt;i&gt;italic&lt;/i&gt;",
                            "<td>prefix</td>",
                            "<td>healthy</td>")
                    .containsPattern("<path class=\"ours\" d=\"M\\d")
                    .doesNotContain("<img", "<b>", "<i>");
        }
    }
}
