package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A goal of 20 s on one scripted worker, whose cache holds one long prompt. */
class FirstTokenGoalIT {
    private static final String GOAL = "x-llm-d-slo-ttft-ms";

    private static String streamed(int words) {
        return new Conversation(Workers.MODEL, "Act.", words)
                .request()
                .put("stream", true)
                .toString();
    }

    @Test
    void requestsAreHeldOrRefusedByTheirGoalsAndPredictionsArePublished() throws Exception {
        String goal = "admission: {first_token_goal_ms: 20000}\n";
        try (ScriptedWorkers workers = new ScriptedWorkers(1).withCache(8192);
                Deployment deployment = new Deployment("workers:\n" + workers.entries() + goal)) {
            deployment.awaitUsable(workers.names());
            Client client = deployment.client(BodyMode.BUFFERED);
            workers.hold();
            CompletableFuture<Reply> first = client.postAsync(Client.CHAT, streamed(5000));
            Call running = workers.next();

            Reply refused = client.chat(streamed(5000), GOAL, "1.5");
            assertThat(refused.status()).isEqualTo(429);
            assertThat(refused.header("retry-after")).isEqualTo("1");
            assertThat(refused.json().at("/error/code").asText()).isEqualTo("first_token_goal");
            assertThat(refused.json().at("/details/limit_kind").asText()).isEqualTo("first_token_ms");

            CompletableFuture<Reply> held = client.postAsync(Client.CHAT, streamed(5000), GOAL, "soon");
            eventually(() -> assertThat(deployment.metrics().sum("warmpath_queue_requests", "class", "default"))
                    .isEqualTo(1));
            byte[] answer =
                    "data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\ndata: [DONE]\n\n".getBytes(UTF_8);
            workers.answerWith(call -> call.reply(200, "text/event-stream", answer));
            running.reply(200, "text/event-stream", answer);
            first.get().ok();
            held.get().ok();
            eventually(() -> assertThat(deployment.metrics().sum("warmpath_first_token_goals_total", "result", "met"))
                    .isPositive());
            assertThat(deployment.metrics().sum("warmpath_first_token_predicted_seconds_count"))
                    .isPositive();

            deployment.rewrite("workers:\n" + workers.entries() + goal + "tenants: {trust_headers: []}\n");
            eventually(() -> client.chat(streamed(5000), GOAL, "1.5").ok());
            deployment.assertLeftClean();
        }
    }
}
