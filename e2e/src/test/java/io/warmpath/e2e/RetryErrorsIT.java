package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class RetryErrorsIT {
    @Test
    void a502Or503GoesToTheNextFallbackOnlyIfAskedFor() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(8);
                Deployment deployment = new Deployment("workers:\n" + workers.entries())) {
            deployment.awaitUsable(workers.names());
            assertThat(statusAfter(503, deployment.client(BodyMode.BUFFERED), workers))
                    .isEqualTo(503);

            for (BodyMode mode : BodyMode.values()) {
                Client retrying = deployment
                        .envoy(UnaryOperator.identity(), "--retry-errors", "--body-mode=" + mode)
                        .client();
                assertThat(statusAfter(500, retrying, workers)).isEqualTo(500);
                for (int status : new int[] {502, 503}) {
                    assertThat(statusAfter(status, retrying, workers)).isEqualTo(200);
                    List<Call> calls = workers.calls();
                    assertThat(calls.get(0).header("x-gateway-destination-endpoint"))
                            .startsWith(
                                    calls.get(0).worker() + "," + calls.get(1).worker());
                    calls.get(1).assertBodyIs(calls.get(0).body());
                }
            }
            deployment.assertLeftClean();
        }
    }

    private static int statusAfter(int firstStatus, Client client, ScriptedWorkers workers) throws Exception {
        workers.reset();
        AtomicInteger tries = new AtomicInteger();
        workers.answerWith(call -> call.reply(tries.getAndIncrement() == 0 ? firstStatus : 200, "{}"));
        return client.chat(new Conversation().body()).status();
    }
}
