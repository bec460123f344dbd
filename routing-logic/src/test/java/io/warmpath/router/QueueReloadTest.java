package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Requests that wait while the policy classes change. */
class QueueReloadTest {
    private final Queues queues = new Queues(1, limited("a", 3, 1000));

    private static PolicyClass limited(String name, int requests, int quantum) {
        PolicyClass.Limits limits =
                new PolicyClass.Limits(requests, PolicyClass.Limits.UNSET, PolicyClass.Limits.UNSET);
        return new PolicyClass(name, quantum, PolicyClass.Order.FCFS, Queues.ONE_AT_A_TIME, limits, null);
    }

    private void reload(AdmissionSettings admission) {
        queues.bench.router.reconfigure(RoutingSettings.of(PolicyName.WARMPATH, admission));
    }

    @Test
    void theLimitCountsThoseWhoWaitedBeforeAndNobodyOvertakesThem() {
        Placement running = queues.occupy();
        for (int i = 1; i <= 3; i++) {
            queues.queue("r" + i, 100, QueueHints.NONE);
            reload(Queues.settings(Queues.flat(limited("a", 3, 1000 + i))));
        }

        assertThat(queues.submit(100).getNow(null).rejection().current()).isEqualTo(3);
        assertThat(queues.order(running)).isEqualTo("r1 r2 r3");
    }

    @Test
    void aRequestWhoseClassIsGoneMovesToTheDefault() {
        Placement running = queues.occupy();
        CompletableFuture<Decision> waiting = queues.submit(queues.prompt(100), Queues.inClass("a"));

        reload(Queues.settings(Queues.flat(limited("b", 3, 1000))));
        queues.end(running);

        assertThat(waiting.getNow(null).policyClass()).isEqualTo("b");
    }

    @Test
    void aQueueDrainsAfterClassesAreSwitchedOff() {
        Placement running = queues.occupy();
        CompletableFuture<Decision> waiting = queues.submit(100);

        reload(AdmissionSettings.OFF);
        running.close();
        queues.passSeconds(1);

        assertThat(waiting.getNow(null).outcome()).isEqualTo(Decision.Outcome.ROUTE);
    }
}
