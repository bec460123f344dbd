package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.flowcontrol.QueueReport;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.router.Agents.Agent;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyClass;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two replicas over the same worker, which hear each other at once unless the link is cut. */
class FleetAdmissionTest {
    private final List<Bench> replicas = new ArrayList<>();
    private final Queue<Runnable> link = new ArrayDeque<>();
    private boolean cut;

    private void connect(Bench one, Bench other) {
        replicas.addAll(List.of(one, other));
        one.replicas = event -> link.add(() -> other.router.peers().apply(1, event));
        other.replicas = event -> link.add(() -> one.router.peers().apply(2, event));
    }

    private void deliver() {
        for (Runnable event; (event = link.poll()) != null; ) {
            if (!cut) {
                event.run();
            }
        }
    }

    private void passMillis(int millis) {
        for (int i = 0; i < millis; i += 10) {
            for (Bench replica : replicas) {
                deliver();
                replica.pass(Duration.ofMillis(10));
            }
            deliver();
        }
    }

    /** Makes the worker thrash, and fills its cache, through the two replicas in turn. */
    private List<Agent> crowd(Agents agents) {
        connect(agents.bench, new Agents(Agents.ADMITTING).bench);
        List<Agent> all = Stream.generate(agents::agent).limit(7).toList();
        for (int turn = 0; turn < 70; turn++) {
            Agent agent = all.get(turn % all.size()).sendTo(replicas.get(turn % 2));
            if (!agent.decision.cancel(false)) {
                agent.answer();
            }
            passMillis(100);
        }
        passMillis(2000);
        List<Agent> running = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            running.add(agents.agent().sendTo(replicas.get(0)));
            deliver();
        }
        assertThat(running).noneMatch(Agent::waits);
        return running;
    }

    @Test
    void aConversationHasItsPlaceOnEveryReplicaAndTheOldestWaiterOfAllGoesFirst() {
        Agents agents = new Agents(Agents.ADMITTING);
        List<Agent> running = crowd(agents);
        List<Agent> waiting = new ArrayList<>();
        for (int replica : new int[] {1, 1, 0}) {
            waiting.add(agents.agent().sendTo(replicas.get(replica)));
            passMillis(1000);
        }
        running.get(0).answer();
        passMillis(100);
        running.get(0).name = "session";
        assertThat(running.get(0).sendTo(replicas.get(1)).waits()).isFalse();
        deliver();
        Agent subagent = agents.agent(1000);
        subagent.name = "session";
        assertThat(subagent.sendTo(replicas.get(0)).waits()).isFalse();
        assertThat(waiting).allMatch(Agent::waits);

        running.get(1).answer();
        running.get(2).answer();
        passMillis(15_000);

        assertThat(waiting).extracting(Agent::waits).containsExactly(false, false, true);
    }

    @Test
    void historyTeachesNothingOfConversations() {
        Agents agents = new Agents(Agents.ADMITTING);
        Bench late = new Agents(Agents.ADMITTING).bench;
        agents.bench.replicas = event -> late.router.peers().apply(1, event, false);

        agents.overflow(3);

        assertThat(late.router.sessionStats()).isEmpty();
    }

    private List<Queues> withClasses(boolean fleetWide, PolicyClass... classes) {
        AdmissionSettings settings = Queues.settings(Queues.flat(classes)).withFleetWide(fleetWide);
        List<Queues> both = List.of(new Queues(1, settings), new Queues(1, settings));
        connect(both.get(0).bench, both.get(1).bench);
        return both;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aClassesLimitHoldsForTheFleetWhileReplicasHearEachOther(boolean fleetWide) {
        PolicyClass.Limits two = new PolicyClass.Limits(2, PolicyClass.Limits.UNSET, PolicyClass.Limits.UNSET);
        List<Queues> both = withClasses(fleetWide, Queues.rules("only", Queues.ONE_AT_A_TIME, two));
        both.get(0).occupy();
        assertThat(both.get(0).submit(100)).isNotDone();
        assertThat(both.get(0).submit(100)).isNotDone();
        passMillis(100);

        assertThat(both.get(1).submit(100).isDone()).isEqualTo(fleetWide);

        cut = true;
        passMillis(1100);
        assertThat(both.get(1).submit(100)).isNotDone();
    }

    /** Each replica has a backlog of its own, and each request holds the worker for 40 ms. Returns how many each served. */
    private int[] served(List<Queues> both, QueueHints... hints) {
        Queue<Placement> running = new ArrayDeque<>(List.of(both.get(0).occupy()));
        deliver();
        int[] served = new int[2];
        for (int i = 0; i < 1600; i++) {
            int replica = i % 2;
            int[] prompt = new int[1000];
            Arrays.fill(prompt, -1 - i);
            var unused = both.get(replica).submit(prompt, hints[replica]).thenAccept(decision -> {
                served[replica]++;
                running.add(decision.placement());
            });
        }
        for (int step = 0; step < 800; step++) {
            passMillis(40);
            running.forEach(Placement::close);
            running.clear();
        }
        return served;
    }

    @Test
    void classesOnDifferentReplicasShareByTheirQuanta() {
        List<Queues> both = withClasses(
                true,
                new PolicyClass(
                        "small", 1000, PolicyClass.Order.FCFS, Queues.ONE_AT_A_TIME, PolicyClass.Limits.NONE, null),
                new PolicyClass(
                        "large", 3000, PolicyClass.Order.FCFS, Queues.ONE_AT_A_TIME, PolicyClass.Limits.NONE, null));

        int[] served = served(both, Queues.inClass("small"), Queues.inClass("large"));

        assertThat((double) served[1] / served[0]).isBetween(2.7, 3.3);
        assertThat(served[0] + served[1]).isGreaterThan(720);
    }

    @Test
    void tenantsOnDifferentReplicasShareEqually() {
        List<Queues> both = withClasses(true, Queues.rules("only", PolicyClass.Order.FCFS));

        int[] served =
                served(both, new QueueHints(null, null, "a", null, null), new QueueHints(null, null, "b", null, null));

        assertThat((double) served[1] / served[0]).isBetween(0.9, 1.1);
        assertThat(served[0] + served[1]).isGreaterThan(720);
    }

    @Test
    void aReplicaDoesNotYieldForLongToOneThatIsStuck() {
        Queues queues =
                withClasses(true, Queues.rules("only", PolicyClass.Order.FCFS)).get(0);
        long tenant = Hashing.xxh3_64().hashCharsToLong("");
        ReplicaEvent stuck = new ReplicaEvent.Waiting(
                false,
                new QueueReport(
                        "m",
                        List.of(new QueueReport.OfClass(
                                "only",
                                1,
                                1,
                                0,
                                0,
                                List.of(new QueueReport.OfTenant(tenant, 0, new QueueReport.Claim(0, 30)))))));
        queues.bench.router.peers().apply(3, stuck);

        CompletableFuture<Decision> request = queues.submit(100);
        passMillis(400);
        assertThat(request).isNotDone();
        passMillis(300);
        assertThat(request).isDone();
    }
}
