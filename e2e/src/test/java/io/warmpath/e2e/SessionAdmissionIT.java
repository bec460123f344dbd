package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.nio.file.Files;
import java.nio.file.Path;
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
import org.junit.jupiter.params.provider.CsvSource;

/** Six agents on one scripted worker whose cache holds two of them. */
class SessionAdmissionIT {
    private static final String SESSION = "x-claude-code-session-id";
    private static final int AGENTS = 6;

    private static String attach(Deployment deployment, ScriptedWorkers workers) throws Exception {
        Path file = Files.writeString(Jar.scratchFile(".yaml"), """
            admin: {address: {socket_address: {address: 127.0.0.1, port_value: ADMIN_PORT}}}
            static_resources:
              listeners:
              - address: {socket_address: {address: 127.0.0.1, port_value: LISTEN_PORT}}
                filter_chains:
                - filters:
                  - name: manager
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                      stat_prefix: gateway
                      use_remote_address: true
                      route_config:
                        virtual_hosts:
                        - {name: all, domains: ['*'], routes: [{match: {prefix: /v1}, route: {cluster: llm}}]}
                      http_filters:
                      - name: router
                        typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
              clusters:
              - name: llm
                load_assignment:
                  cluster_name: llm
                  endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: '%s', port_value: %d}}}}]}]
            """.formatted(
                        workers.addresses().get(0).getHostString(),
                        workers.addresses().get(0).getPort()));
        return Jar.run("attach", "--envoy=" + file, "--cluster=llm", "--config=" + deployment.config())
                .ok()
                .out();
    }

    @ParameterizedTest
    @CsvSource({"BUFFERED, false", "DUPLEX, false", "BUFFERED, true"})
    void heldAgentsOutwaitEnvoysTimerAndAreNeverRefused(BodyMode mode, boolean attached) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        // Envoy's timer is then 3 s.
        try (ScriptedWorkers workers = new ScriptedWorkers(1).withCache(8192);
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries()
                                + "admission: {sessions: true, max_session_wait_ms: 4000}\n")
                        .deadline(Duration.ofSeconds(1))
                        .start()) {
            deployment.awaitUsable(workers.names());
            String usersOwn = attached ? attach(deployment, workers) : null;
            Client client = attached ? deployment.envoy(generated -> usersOwn).client() : deployment.client(mode);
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
                    .isGreaterThan(3000);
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
