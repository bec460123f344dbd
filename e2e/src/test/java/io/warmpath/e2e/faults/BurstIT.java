package io.warmpath.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** 600 bodies of 400 KB at once, for two models, with salts. */
class BurstIT {
    private static final int REQUESTS = 600;

    /** Other tests share the machine, so speed is left to {@link BurstSoakIT}. */
    Duration deadline() {
        return Duration.ofSeconds(10);
    }

    @ParameterizedTest
    @EnumSource
    void noRequestIsUnsaltedMisplacedOrUncounted(BodyMode mode) throws Exception {
        // Encoded once, or the clients' 240 MB of copies would take the cores from Envoy and Warmpath.
        byte[] sharedEnd = (Conversation.freshWords(70_000).substring(0, 400_000) + "\"}]}").getBytes(UTF_8);
        Map<String, Integer> arrivals = new ConcurrentHashMap<>();
        ExecutorService clients = Executors.newCachedThreadPool();
        try (ScriptedWorkers first = new ScriptedWorkers("model-0", 2);
                ScriptedWorkers second = new ScriptedWorkers("model-1", 2);
                Deployment deployment = new Deployment.Setup(
                                "tenants: {salt: true}\nworkers:\n" + first.entries() + second.entries())
                        .variable("WARMPATH_SECRET", "a secret that is long enough")
                        .deadline(deadline())
                        .start()) {
            for (ScriptedWorkers workers : List.of(first, second)) {
                deployment.awaitUsable(workers.names());
                workers.answerWith(call -> {
                    String body = new String(call.body(), UTF_8);
                    String place = body.startsWith("{\"model\":\"" + workers.model()) ? "placed" : "misplaced";
                    arrivals.merge(
                            place + (body.contains("\"cache_salt\"") ? " and salted" : " and unsalted"),
                            1,
                            Integer::sum);
                    call.discardBody().reply(200, "{}");
                });
            }
            Client client = deployment.client(mode);
            CyclicBarrier together = new CyclicBarrier(REQUESTS);
            List<Callable<Integer>> requests = IntStream.range(0, REQUESTS)
                    .<Callable<Integer>>mapToObj(i -> () -> {
                        String start = "{\"model\":\"model-" + i % 2
                                + "\",\"messages\":[{\"role\":\"user\",\"content\":\"" + i + " ";
                        together.await();
                        return client.startUpload(Client.CHAT, start.length() + sharedEnd.length)
                                .write(start)
                                .write(sharedEnd)
                                .status();
                    })
                    .toList();
            for (Future<Integer> status : clients.invokeAll(requests)) {
                arrivals.merge("status " + status.get(), 1, Integer::sum);
            }

            Metrics metrics = deployment.metrics();
            metrics.page()
                    .lines()
                    .filter(line -> line.startsWith("warmpath_requests_total"))
                    .forEach(System.out::println);
            assertThat(arrivals).isEqualTo(Map.of("placed and salted", REQUESTS, "status 200", REQUESTS));
            assertThat(metrics.sum("warmpath_requests_total")).isEqualTo(REQUESTS);
            assertThat(metrics.sum("warmpath_unsalted_requests_total")).isZero();
            deployment.assertLeftClean();
        } finally {
            clients.shutdownNow();
        }
    }
}
