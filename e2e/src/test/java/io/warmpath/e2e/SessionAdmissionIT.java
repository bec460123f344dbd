package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Six agents on one scripted worker whose cache holds two of them. */
class SessionAdmissionIT {
    private static final String SESSION = "x-claude-code-session-id";
    private static final int AGENTS = 6;

    @ParameterizedTest
    @EnumSource(BodyMode.class)
    void heldAgentsOutwaitEnvoysTimerAndAreNeverRefused(BodyMode mode) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        // Envoy's timer is then 3 s.
        try (ScriptedWorkers workers = new ScriptedWorkers(1).withCache(8192);
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries()
                                + "admission: {sessions: true, max_session_wait_ms: 5000}\n")
                        .deadline(Duration.ofSeconds(1))
                        .start()) {
            deployment.awaitUsable(workers.names());
            Client client = deployment.client(mode);
            AtomicBoolean answering = new AtomicBoolean(true);
            Queue<Call> unanswered = new ConcurrentLinkedQueue<>();
            workers.answerWith(call -> {
                LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
                if (answering.get()) {
                    call.reply(200, "{}");
                } else {
                    unanswered.add(call);
                }
            });
            List<Future<Reply>> lastReplies = IntStream.range(0, AGENTS)
                    .mapToObj(agent -> threads.submit(() -> {
                        Conversation conversation = new Conversation(Workers.MODEL, "Act.", 2800);
                        Reply reply;
                        do {
                            reply = client.chat(conversation.nextTurn(1).body(), SESSION, "agent-" + agent)
                                    .ok();
                        } while (answering.get());
                        return reply;
                    }))
                    .toList();
            eventually(() -> assertThat(deployment.metrics().sum("warmpath_sessions_waiting"))
                    .isEqualTo(AGENTS - 2));

            answering.set(false);
            eventually(() -> assertThat(unanswered).isNotEmpty());
            if (mode == BodyMode.BUFFERED) {
                assertThat(deployment.metrics().bytesHeld()).isZero();
            }
            String admitted = unanswered.element().header(SESSION);
            CompletableFuture<Reply> subagent =
                    client.postAsync(Client.CHAT + "?subagent", new Conversation().body(), SESSION, admitted);
            CompletableFuture<Reply> stranger =
                    client.postAsync(Client.CHAT + "?stranger", new Conversation().body(), SESSION, "new");
            eventually(
                    () -> assertThat(unanswered).anyMatch(call -> call.target().endsWith("?stranger")));
            for (Call call : unanswered) {
                call.reply(200, "{}");
            }

            assertThat(subagent.get().ok().decision("queued-ms")).isNull();
            assertThat(Integer.parseInt(stranger.get().ok().decision("queued-ms")))
                    .isGreaterThan(4000);
            for (Future<Reply> reply : lastReplies) {
                reply.get().ok();
            }
            assertThat(deployment.metrics().sum("warmpath_sessions_forced_total", "reason", "wait_ms"))
                    .isPositive();
            deployment.assertLeftClean();
        } finally {
            threads.shutdownNow();
        }
    }
}
