package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Browser;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The status page and the replay report, in Chromium. */
@Tag("cluster")
class PagesIT {
    private static Browser browser;

    @BeforeAll
    static void start() throws Exception {
        browser = new Browser();
    }

    @AfterAll
    static void stop() {
        browser.close();
    }

    /** The workers, Warmpath and Envoy, with the status page open. */
    private static final class Stack implements AutoCloseable {
        final ScriptedWorkers workers;
        final Deployment deployment;
        final Client client;

        Stack(ScriptedWorkers workers, String routing) throws Exception {
            this.workers = workers;
            deployment = new Deployment.Setup("workers:\n" + workers.entries())
                    .routing(routing)
                    .start();
            deployment.awaitUsable(workers.names());
            client = deployment.client(BodyMode.BUFFERED);
            open(deployment);
        }

        Stack() throws Exception {
            this(new ScriptedWorkers(3), "");
        }

        Reply send(String id) throws Exception {
            return client.chat(new Conversation(workers.model()).body(), "x-request-id", id);
        }

        String explain(String flag) throws Exception {
            return Jar.run("explain", "--server=" + urlOf(deployment), flag)
                    .ok()
                    .out();
        }

        @Override
        public void close() {
            deployment.close();
            workers.close();
        }
    }

    private static String urlOf(Deployment deployment) {
        return "http://" + Loopback.name(deployment.server().ports().metrics());
    }

    private static void open(Deployment deployment) throws Exception {
        browser.resize(1280);
        browser.open(urlOf(deployment));
    }

    /** By keyboard alone. */
    private static void search(String text) throws Exception {
        eventually(() -> {
            browser.pressTab();
            assertThat(browser.evaluate("document.activeElement.id").asText()).isEqualTo("find");
        });
        browser.type(text);
        browser.pressEnter();
        eventually(() -> assertThat(browser.evaluate(
                                "document.readyState == 'complete' && new URLSearchParams(location.search).get('find')")
                        .asText())
                .isEqualTo(text));
    }

    @Test
    void anyRecentRequestIsFoundWithItsStatusAndDuration() throws Exception {
        try (Stack stack = new Stack()) {
            String worker = stack.send("wanted").ok().worker();
            for (int i = 0; i < 40; i++) {
                stack.send("other-" + i).ok();
            }

            search("wanted");

            browser.awaitText("article", worker + " answered with status 200, and the response ended after");
            assertThat(stack.explain("--id=wanted"))
                    .contains(browser.evaluate(
                                    "[...document.querySelectorAll('article p')].map(p => p.innerText).join('\\n')")
                            .asText());
            assertThat(browser.text("#time")).matches("\\d\\d:\\d\\d:\\d\\d UTC");
            browser.photograph("found");
        }
    }

    @Test
    void aReusedIdAndAVeryLongOneFindEveryRequest() throws Exception {
        String id = "x".repeat(203);
        try (Stack stack = new Stack()) {
            stack.send(id).ok();
            stack.send(id).ok();

            search(id);

            browser.awaitText("#requests", "2 of this replica's last 2 requests match");
            assertThat(browser.evaluate("document.querySelectorAll('article').length")
                            .asInt())
                    .isEqualTo(2);
            assertThat(stack.explain("--id=" + id)).containsOnlyOnce("An earlier request had the same id.");
        }
    }

    @Test
    void aWorkerThatFailsHalfItsRequestsAndARefusedReloadAreAtTheTop() throws Exception {
        try (Stack stack = new Stack()) {
            String sick = stack.workers.names().get(0);
            AtomicInteger calls = new AtomicInteger();
            stack.workers.answerWith(call ->
                    call.reply(call.worker().equals(sick) && calls.incrementAndGet() % 2 == 0 ? 500 : 200, "{}"));
            stack.send("first").ok();
            browser.awaitText("#verdict", "No problems.");

            for (int i = 0; i < 45; i++) {
                stack.send("request-" + i);
            }
            stack.deployment.rewrite("workerz: []\n");

            browser.awaitText(
                    "#problems",
                    "1 of 3 workers is ",
                    sick,
                    "Read the engine's log",
                    "configuration was refused",
                    "workerz");
            assertThat(browser.text("#verdict")).contains("need attention");
            assertThat(browser.text("#workers tbody tr")).contains(sick).doesNotContain("healthy");
            assertThat(stack.explain("--status")).contains("need attention", sick, "workerz");
            browser.photograph("trouble");
        }
    }

    @Test
    void whenAllRequestsAreRefusedThePageSaysSoAndShowsTheTypo() throws Exception {
        try (Stack stack = new Stack()) {
            assertThat(stack.client.chat(new Conversation("lama-3").body()).status())
                    .isEqualTo(404);

            browser.awaitText("#problems", "1 of the last 1 request was refused", "Asked for: lama-3.");
            assertThat(browser.text("#requests")).contains("lama-3", "refused 404");
            assertThat(stack.deployment.server().log()).doesNotContain("lama-3");
            assertThat(browser.evaluate("document.querySelector('details').textContent")
                            .asText())
                    .contains("unknown_model", "No worker serves the model.");
        }
    }

    @Test
    void afterARetryItShowsTheWorkerThatAnswered() throws Exception {
        try (Stack stack = new Stack()) {
            Conversation chat = new Conversation();
            String holder = stack.client.chat(chat.body()).ok().worker();
            String next = chat.nextTurn().body();
            stack.workers.stop(holder);
            String other =
                    stack.client.chat(next, "x-request-id", "retried").ok().worker();

            search("retried");

            browser.awaitText("article", "Warmpath chose " + holder, other + " answered instead");
        }
    }

    @Test
    void inShadowModeItShowsTheGatewaysWorker() throws Exception {
        try (Stack stack = new Stack(new ScriptedWorkers(3), "shadow: true")) {
            Conversation chat = new Conversation();
            String holder = stack.client.chat(chat.body()).ok().worker();
            String other = stack.client
                    .chat(chat.nextTurn().body(), "x-request-id", "second")
                    .ok()
                    .worker();

            search("second");

            browser.awaitText("article", "would have chosen " + holder, other + " answered instead");
            browser.photograph("shadow");
        }
    }

    @Test
    void aResponseThatTheWorkerBrokeOffSaysSo() throws Exception {
        try (Stack stack = new Stack()) {
            stack.workers.answerWith(call -> call.discardBody().breakOff("data: {}\n\n"));
            stack.client
                    .postAsync(Client.CHAT, new Conversation().body(), "x-request-id", "broken")
                    .handle((reply, failure) -> null)
                    .join();

            search("broken");

            browser.awaitText("article", "broken_off");
        }
    }

    @Test
    void aPausedRouterIsStaleAndThenHasTheRequestThatPassedItBy() throws Exception {
        try (Stack stack = new Stack()) {
            stack.send("before").ok();
            stack.deployment.server().signal("STOP");
            stack.send("meanwhile").ok();
            browser.awaitText("#stale", "Stale: Warmpath has not answered since", "UTC");
            browser.photograph("stale");
            stack.deployment.server().signal("CONT");

            browser.awaitText("#requests", "meanwhile", "undecided", "no_response");
            assertThat(browser.text("#stale")).isEmpty();
        }
    }

    @Test
    void aDrainingRouterSaysSo() throws Exception {
        try (Stack stack = new Stack()) {
            stack.workers.hold();
            Connection open = stack.deployment.client(BodyMode.DUPLEX).open(Client.CHAT, new Conversation().body());
            try (open) {
                stack.workers.next();
                stack.deployment.server().terminate();

                browser.awaitText("#verdict", "Draining");
            }
        }
    }

    @Test
    void onAPhoneScrollingAndFocusOutlastUpdates() throws Exception {
        try (Stack stack = new Stack()) {
            browser.resize(390);
            stack.send("first").ok();
            browser.awaitText("#requests", "first");
            eventually(() -> {
                browser.pressTab();
                assertThat(browser.evaluate("document.activeElement.ariaLabel").asText())
                        .isEqualTo("Requests");
            });
            browser.evaluate("document.activeElement.scrollLeft = 120; document.querySelector('details').open = true");

            stack.send("second").ok();

            browser.awaitText("#requests", "second");
            assertThat(browser.evaluate(
                                    "[document.activeElement.ariaLabel, document.activeElement.scrollLeft, document.querySelector('details').open]")
                            .toString())
                    .isEqualTo("[\"Requests\",120,true]");
            assertThat(browser.evaluate("document.querySelector('.chart span').getBoundingClientRect().height")
                            .asInt())
                    .isGreaterThanOrEqualTo(12);
        }
    }

    @Test
    void markupStaysTextAndNothingIsLoadedFromOutside() throws Exception {
        String markup = "<img src=x onerror=document.title='run'><b>bold</b>";
        try (Stack stack = new Stack(new ScriptedWorkers(markup, 2), "")) {
            stack.send("'><i>italic</i>").ok();
            stack.client.chat(new Conversation("<script>document.title='run'</script>").body());
            browser.awaitText("#requests", markup, "'><i>italic</i>", "<script>");
            assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                    .isNotEmpty()
                    .allMatch(url -> url.asText().equals(urlOf(stack.deployment) + "/"));

            search("'><i>italic</i>");

            assertThat(browser.text("article")).contains("'><i>italic</i>", markup);
            assertThat(browser.evaluate(
                                    "document.querySelectorAll('img, main script, form i, #requests i, #requests b').length")
                            .asInt())
                    .isZero();
            assertThat(browser.evaluate("document.title").asText()).endsWith("Warmpath");
        }
    }

    @Test
    void aThousandWorkersMakeASmallPageOnWhichEachIsFound() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(5).withRanks(200);
                Deployment deployment = new Deployment("workers:\n" + workers.entries())) {
            open(deployment);
            browser.awaitText("#workers", "50 of 1,000 workers");
            assertThat(deployment.server().status().get("/").bytes().length).isLessThan(60_000);

            String last = workers.names().get(4);
            workers.stop(last);

            browser.awaitText("#problems", "200 of 1,000 workers are down", "and 195 more");
            assertThat(browser.text("#workers tbody tr")).contains(last);
            search(workers.names().get(3));
            assertThat(browser.text("#workers tbody"))
                    .contains(workers.names().get(3))
                    .doesNotContain(last);
        }
    }

    @Test
    void itLeadsWithTheGainAndShowsWhatWaits() throws Exception {
        try (SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 4, null, EngineSpec.DEFAULT);
                Deployment deployment =
                        new Deployment("workers:\n" + workers.entries("") + "admission: {policy_classes: '"
                                + Assets.root().resolve("examples/policy-classes.yaml") + "'}\n")) {
            deployment.awaitUsable(workers.names());
            open(deployment);
            for (int i = 0; i < 10; i++) {
                Conversation chat = new Conversation(Workers.MODEL, "Answer briefly.", 3000);
                for (int turn = 0; turn < 4; turn++) {
                    deployment
                            .client(BodyMode.BUFFERED)
                            .chat(chat.nextTurn()
                                    .request()
                                    .put("stream", true)
                                    .put("max_tokens", 10)
                                    .toString())
                            .ok();
                }
            }

            // Three turns in four hit, and under round-robin each would meet a new worker.
            eventually(
                    () -> assertThat(browser.text(".figures"))
                            .containsPattern(
                                    "(?s)Cached\\s+7[45]%.*by the engines' count.*With plain balancing\\s+0%.*saved\\s+[1-9].*First token\\s+[1-9]"));
            assertThat(browser.text("#queues")).contains("agents", "Conversations waiting for room");
            browser.photograph("healthy");
        }
    }

    @Test
    void theReplayReportLeadsWithItsAdviceAndMarksTheBestAndTheGoal() throws Exception {
        Path trace = Files.write(
                Jar.scratchFile(".jsonl"),
                IntStream.range(0, 400)
                        .mapToObj(i -> """
                {"timestamp": %d, "input_length": 4100, "output_length": 5, "block_size": 4096, "hash_ids": [%d, %d]}""".formatted(i * 50, i % 7, 100 + i))
                        .toList());
        Path page = Jar.scratchFile(".html");
        Jar.run(
                        "replay",
                        trace.toString(),
                        "--workers=4,cache=13000",
                        "--goal=p95:300",
                        "--policy=round-robin,warmpath",
                        "--html=" + page)
                .ok();

        browser.open(page.toUri().toString());

        assertThat(browser.text("h1 + div p")).startsWith("Use warmpath: it meets the goal on");
        assertThat(browser.text("tr.best")).startsWith("warmpath");
        assertThat(browser.text("body"))
                .contains("were not measured on any GPU", "round-robin: each worker in turn", "95% of requests");
        assertThat(browser.evaluate("document.querySelector('path.goal').getBoundingClientRect().width")
                        .asInt())
                .isGreaterThan(200);
        browser.photograph("replay");
    }
}
