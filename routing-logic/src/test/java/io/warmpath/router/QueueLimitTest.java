package io.warmpath.router;

import static io.warmpath.router.Queues.ONE_AT_A_TIME;
import static io.warmpath.router.Queues.rules;
import static io.warmpath.settings.PolicyClass.Limits.UNSET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.api.Rejection.Limit;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.WorkerId;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyClass.Limits;
import io.warmpath.settings.PolicyClass.Order;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** When a request is turned away. */
class QueueLimitTest {
    private static Queues full(int workers, Limits limits) {
        Queues queues = new Queues(workers, rules("c", ONE_AT_A_TIME, limits));
        IntStream.range(0, workers).forEach(i -> queues.occupy());
        return queues;
    }

    private static Rejection rejection(CompletableFuture<Decision> decision) {
        assertThat(decision.getNow(null).reason()).isEqualTo(Reason.REJECTED);
        assertThat(decision.join().placement()).isNull();
        return decision.join().rejection();
    }

    @Test
    void theRequestThatCrossesALimitIsTakenAndTheNextIsNot() {
        Queues queues = full(2, new Limits(UNSET, 500, UNSET));

        assertThat(List.of(queues.submit(999), queues.submit(5000))).noneMatch(CompletableFuture::isDone);
        assertThat(rejection(queues.submit(1))).isEqualTo(new Rejection("c", Limit.RAW_ISL_TOKENS, 5999, 1000, 1));
    }

    @Test
    void cachedTokensHaveTheirOwnLimit() {
        Queues queues = new Queues(1, rules("c", ONE_AT_A_TIME, new Limits(UNSET, UNSET, 100)));
        int[] prompt = queues.prompt(161);

        assertThat(queues.submit(prompt, QueueHints.NONE)).isDone();
        assertThat(queues.submit(prompt, QueueHints.NONE)).isNotDone();
        assertThat(rejection(queues.submit(1))).isEqualTo(new Rejection("c", Limit.CACHED_TOKENS, 160, 100, 1));
    }

    @Test
    void aLimitOfZeroMeansNowOrNeverAndRequestsAreCheckedFirst() {
        assertThat(rejection(full(1, new Limits(0, 0, 0)).submit(1)))
                .isEqualTo(new Rejection("c", Limit.REQUESTS, 0, 0, 1));
    }

    @Test
    void limitsCountServersWhetherHealthyOrNotButNotRanks() {
        Queues queues = new Queues(0, rules("c", ONE_AT_A_TIME, new Limits(1, UNSET - 1, UNSET)));
        for (int rank = 0; rank < 3; rank++) {
            queues.bench.add(new WorkerId("10.0.1.1:8000", OptionalInt.of(rank)), Bench.profile(Mode.TOKENS));
            queues.occupy();
        }
        queues.bench
                .add(1, Bench.profile(Mode.TOKENS))
                .get(0)
                .reportHealth(Health.FAILING, queues.bench.time.nanoTime());

        assertThat(List.of(queues.submit(1), queues.submit(1))).noneMatch(CompletableFuture::isDone);
        assertThat(rejection(queues.submit(1)).limit()).isEqualTo(2);
    }

    @Test
    void aCancelledWaiterFreesItsPlaceAtOnce() {
        Queues queues = new Queues(1, rules("c", ONE_AT_A_TIME, new Limits(1, UNSET, UNSET)));
        Placement running = queues.occupy();
        queues.submit(100).cancel(false);
        CompletableFuture<Decision> next = queues.submit(100);

        assertThat(next).isNotDone();
        queues.end(running);
        assertThat(next.getNow(null).placement()).isNotNull();
        assertThat(queues.bench.activeRequests()).isEqualTo(1);
    }

    @Test
    void theCallerIsToldTheLongestWaitAndRejectedAtItsEnd() {
        Queues queues = full(1, Limits.NONE);
        List<Duration> told = new ArrayList<>();
        CompletableFuture<Decision> waiter =
                queues.bench.router.submit(RouteRequest.of(Bench.CHAT, UTF_8.encode(Bench.chat("Be brief.", "Hello")))
                        .queuedBy(QueueHints.NONE, told::add));

        queues.passSeconds(59);
        assertThat(waiter).isNotDone();
        queues.passSeconds(1);
        assertThat(told).containsExactly(Queues.LONGEST_WAIT);
        assertThat(rejection(waiter)).isEqualTo(new Rejection("c", Limit.WAIT_MS, 60_000, 60_000, 60));
    }

    @Test
    void controlledDelayRejectsAWaiterWhenItIsDue() {
        Queues queues =
                new Queues(1, new PolicyClass("c", 1, Order.EDF, ONE_AT_A_TIME, Limits.NONE, Duration.ofMillis(900)));
        queues.occupy();
        CompletableFuture<Decision> waiter = queues.submit(100);

        queues.bench.pass(Duration.ofMillis(899));
        assertThat(waiter).isNotDone();
        queues.bench.pass(Duration.ofMillis(1));
        assertThat(rejection(waiter)).isEqualTo(new Rejection("c", Limit.WAIT_MS, 900, 900, 1));
    }

    @Test
    void allClassesShareOneCapOnBytes() {
        ClassProfile profile = Queues.flat(rules("a", Order.FCFS), rules("b", Order.FCFS));
        Queues queues = new Queues(1, new AdmissionSettings(profile, Map.of(), 8192, Queues.LONGEST_WAIT, 100_000));
        queues.occupy();
        CompletableFuture<Decision> large = queues.bench.submit(Bench.CHAT, " ".repeat(95_000));

        assertThat(large).isNotDone();
        assertThat(rejection(queues.submit(queues.prompt(1), Queues.inClass("b")))
                        .kind())
                .isEqualTo(Limit.QUEUED_BYTES);
        large.cancel(false);
        assertThat(queues.submit(queues.prompt(1), Queues.inClass("b"))).isNotDone();
    }

    @ParameterizedTest
    @EnumSource(names = {"OVER_BUDGET", "COMPRESSED"})
    void aBodyThatWasLeftUnreadGoesNowOrNever(Reason why) {
        Queues queues = new Queues(1, rules("c", Order.FCFS));
        RouteRequest unread = RouteRequest.unread(Bench.CHAT, why);

        assertThat(queues.bench.router.submit(unread).join().placement()).isNotNull();
        queues.occupy();
        assertThat(rejection(queues.bench.router.submit(unread)).kind()).isEqualTo(Limit.QUEUED_BYTES);
    }

    @Test
    void aRouterThatStopsRejectsItsWaiters() {
        Queues queues = full(1, Limits.NONE);
        CompletableFuture<Decision> waiter = queues.submit(100);

        queues.bench.router.stopQueueing();

        assertThat(rejection(waiter).kind()).isEqualTo(Limit.SHUTDOWN);
        assertThat(rejection(queues.submit(100)).kind()).isEqualTo(Limit.SHUTDOWN);
    }
}
