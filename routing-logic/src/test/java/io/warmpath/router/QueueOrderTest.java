package io.warmpath.router;

import static io.warmpath.router.Queues.inClass;
import static io.warmpath.router.Queues.rules;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.RouteRequest;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyClass.Order;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Who goes next. */
class QueueOrderTest {
    private static QueueHints priority(int priority, long strict) {
        return new QueueHints(null, null, null, priority, strict);
    }

    private static QueueHints tenant(String name) {
        return new QueueHints(null, null, name, null, null);
    }

    @Test
    void fcfsTakesAPriorityAsSecondsOfHeadStart() {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        Placement running = queues.occupy();
        queues.queue("old", 100, priority(-5, 0));
        queues.passSeconds(2);
        queues.queue("plain", 100, QueueHints.NONE);
        queues.queue("one", 100, priority(1, 0));
        queues.queue("three", 100, priority(3, 0));
        queues.queue("strict", 100, priority(0, 1));

        assertThat(queues.order(running)).isEqualTo("strict three old one plain");
    }

    @Test
    void wsptTakesTheLeastWorkForItsPriority() {
        Queues queues = new Queues(1, rules("c", Order.WSPT));
        Placement running = queues.occupy();
        queues.queue("long", 900, QueueHints.NONE);
        queues.queue("short", 100, QueueHints.NONE);
        queues.queue("twin", 100, QueueHints.NONE);
        queues.queue("weighty", 900, priority(2, 0));
        queues.queue("strict", 5000, priority(0, 1));

        assertThat(queues.order(running)).isEqualTo("strict short twin weighty long");
    }

    @Test
    void edfIgnoresPriorities() {
        Queues queues = new Queues(1, rules("c", Order.EDF));
        Placement running = queues.occupy();
        queues.queue("first", 900, QueueHints.NONE);
        queues.queue("second", 100, priority(9, 9));

        assertThat(queues.order(running)).isEqualTo("first second");
    }

    @Test
    void classesTakeTurnsByTheirQuantaWhateverThePriorities() {
        Queues queues = new Queues(
                1,
                new PolicyClass("a", 1000, Order.FCFS, Queues.ONE_AT_A_TIME, PolicyClass.Limits.NONE, null),
                new PolicyClass("b", 400, Order.FCFS, Queues.ONE_AT_A_TIME, PolicyClass.Limits.NONE, null));
        Placement running = queues.occupy();
        queues.queue("B1", 600, new QueueHints("b", null, null, 99, 99L));
        queues.queue("B2", 600, inClass("b"));
        for (int i = 1; i <= 5; i++) {
            queues.queue("A" + i, 300, inClass("a"));
        }

        assertThat(queues.order(running)).isEqualTo("A1 A2 A3 A4 A5 B1 B2");
    }

    @Test
    void tenantsShareAClassByTokensAndPrioritiesStayWithinOne() {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        Placement running = queues.occupy();
        queues.queue("x1", 300, tenant("x"));
        queues.queue("x2", 300, tenant("x"));
        queues.queue("x3", 300, new QueueHints(null, null, "x", null, 7L));
        for (int i = 1; i <= 4; i++) {
            queues.queue("y" + i, 110, tenant("y"));
        }

        assertThat(queues.order(running)).isEqualTo("x3 y1 y2 y3 x1 y4 x2");
    }

    @Test
    void aTenantKeepsItsDebtWhileItHasNothingWaiting() {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        Placement running = queues.occupy();
        queues.queue("x1", 5000, tenant("x"));
        queues.order(running);

        running = queues.occupy();
        queues.queue("x2", 100, tenant("x"));
        queues.queue("y1", 100, tenant("y"));
        queues.queue("y2", 100, tenant("y"));

        assertThat(queues.order(running)).isEqualTo("y1 y2 x2");
    }

    @Test
    void aNewTenantHasNoCreditForTheTimeItWasAway() {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        Placement running = queues.occupy();
        IntStream.range(0, 10).forEach(i -> queues.queue("before" + i, 100, tenant("x")));
        queues.order(running);

        running = queues.occupy();
        IntStream.rangeClosed(1, 2).forEach(i -> queues.queue("x" + i, 100, tenant("x")));
        IntStream.rangeClosed(1, 3).forEach(i -> queues.queue("y" + i, 100, tenant("y")));

        assertThat(queues.order(running)).isEqualTo("y1 x1 y2 x2 y3");
    }

    @Test
    void prioritiesComeFromTheBodyUnlessAHeaderGivesThem() {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        Placement running = queues.occupy();
        String hinted = "{\"nvext\":{\"agent_hints\":{\"strict_priority\":3}},"
                + Bench.chat("Be brief.", "word ".repeat(50)).substring(1);
        CompletableFuture<Decision> plain = queues.submit(100);
        CompletableFuture<Decision> overridden = queues.bench.router.submit(
                RouteRequest.of(Bench.CHAT, UTF_8.encode(hinted)).queuedBy(priority(0, 0), longest -> {}));
        CompletableFuture<Decision> urgent = queues.bench.submit(Bench.CHAT, hinted);

        queues.end(running);

        assertThat(List.of(urgent, overridden, plain))
                .extracting(CompletableFuture::isDone)
                .containsExactly(true, false, false);
    }
}
