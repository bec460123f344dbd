package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.router.Agents.Agent;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SessionAdmissionTest {
    private Agents agents = new Agents(Agents.ADMITTING);

    @Test
    void admittedConversationsPassThoseThatWaitOldestFirst() {
        List<Agent> running = agents.crowd();
        Agent first = agents.agent(40_000).send();
        Agent second = agents.agent(1000).send();

        for (int turn = 0; turn < 10; turn++) {
            running.get(0).answer();
            agents.pass(0.5);
            assertThat(running.get(0).send().waits()).isFalse();
        }
        assertThat(List.of(first, second)).allMatch(Agent::waits);
        assertThat(agents.announcedWaits).containsExactly(Agents.LONGEST_WAIT, Agents.LONGEST_WAIT);

        running.get(0).answer();
        agents.pass(5);
        assertThat(first.decision.getNow(null).waited()).isBetween(Duration.ofMillis(5500), Duration.ofSeconds(10));
        assertThat(second.waits()).isTrue();
    }

    @Test
    void aLongPauseGivesUpThePlaceButAWarmConversationStillPasses() {
        List<Agent> running = agents.crowd();
        Agent paused = running.get(0).answer();
        agents.pass(0.5);
        assertThat(agents.stats().idle()).isEqualTo(1);
        agents.pass(1);
        assertThat(agents.stats().idle()).isZero();

        assertThat(agents.agent().send().waits()).isFalse();
        assertThat(agents.agent().send().waits()).isTrue();
        assertThat(paused.send().waits()).isFalse();
    }

    @Test
    void aConversationThatWasEvictedWaitsLikeANewOne() {
        Agent evicted = agents.agent().send().answer();
        agents.crowd();

        assertThat(evicted.send().waits()).isTrue();
    }

    @Test
    void growthPastTheCacheMakesOneConversationWait() {
        List<Agent> running = agents.crowd();
        assertThat(running.get(0).answer().grownBy(30_000).send().waits()).isFalse();

        assertThat(running.get(1).answer().send().waits()).isTrue();
        assertThat(running.get(2).answer().send().waits()).isFalse();
    }

    @Test
    void aSharedPrefixCountsOnceAndMakesNoConversation() {
        int[] system = agents.agent(10_000).prompt;
        agents.overflow(10);
        agents.pass(2);

        List<Agent> sharers = Stream.generate(() -> {
                    Agent agent = agents.agent(0);
                    agent.prompt = system;
                    return agent.grownBy(10_000).send();
                })
                .limit(8)
                .toList();

        assertThat(sharers)
                .extracting(Agent::waits)
                .containsExactly(false, false, false, false, false, false, true, true);
        assertThat(agents.stats().footprintTokens()).isBetween(70_000L, 70_400L);
    }

    @Test
    void aTurnIsRecognisedThoughTheLastTokensOfThePromptBeforeHaveChanged() {
        Agent agent = agents.crowd().get(0).answer();
        agent.prompt = Arrays.copyOf(agent.prompt, agent.prompt.length - 10);

        assertThat(agent.send().waits()).isFalse();
    }

    @Test
    void aNamedSessionKeepsItsPlaceForAnotherPromptOfItsOwnTenant() {
        agents.crowd().get(0).answer();
        agents.pass(2);
        List<Agent> named = List.of(
                agents.agent(), agents.agent(5000), agents.agent(new QueueHints(null, null, "other", null, null)));
        named.forEach(agent -> agent.name = "session");

        assertThat(named).extracting(agent -> agent.send().waits()).containsExactly(false, false, true);
    }

    @Test
    void atTheLongestWaitARequestRunsAnyway() {
        agents.crowd();
        Agent held = agents.agent().send();

        agents.pass(299.9);
        assertThat(held.waits()).isTrue();
        agents.pass(0.1);
        assertThat(held.decision.getNow(null).outcome()).isEqualTo(Decision.Outcome.ROUTE);
    }

    @Test
    void withoutMemoryToWaitInOrWhenStoppingARequestRunsAtOnce() {
        agents = new Agents(Agents.ADMITTING.withQueuedBytes(5000));
        agents.crowd();
        Agent held = agents.agent().send();
        assertThat(held.waits()).isTrue();
        assertThat(agents.agent().send().decision.getNow(null).outcome()).isEqualTo(Decision.Outcome.ROUTE);

        agents.bench.router.stopQueueing();
        assertThat(held.decision.getNow(null).outcome()).isEqualTo(Decision.Outcome.ROUTE);
    }

    @Test
    void cancelledAndFailedRequestsLeaveNothingBehind() {
        List<Agent> running = agents.crowd();
        agents.agent().send().decision.cancel(false);
        running.forEach(agent -> agent.decision.join().placement().responded(500));

        assertThat(agents.bench.router.hasQueuedRequests()).isFalse();
        assertThat(agents.stats())
                .extracting("running", "idle", "footprintTokens")
                .containsExactly(0, 0, 0L);
    }

    @Test
    void nothingIsHeldUntilTheWorkersThrashOrOnceTheyHaveCalmed() {
        Agent returning = agents.agent().send().answer();
        agents.pass(0.5);
        returning.send().answer();
        agents.pass(0.5);
        List<Agent> many =
                Stream.generate(() -> agents.agent().send()).limit(10).toList();
        assertThat(many).noneMatch(Agent::waits);
        many.forEach(Agent::answer);

        agents = new Agents(Agents.ADMITTING);
        agents.crowd();
        agents.pass(25);
        agents.stats();
        Agent held = agents.agent().send();
        assertThat(held.waits()).isTrue();
        held.decision.cancel(false);
        agents.pass(0.5);
        agents.stats();
        agents.pass(60);
        assertThat(agents.agent().send().waits()).isFalse();
    }

    @Test
    void singleQuestionsAndTinyPromptsAreNeverHeld() {
        for (int i = 0; i < 100; i++) {
            assertThat(agents.agent().send().waits()).isFalse();
            agents.pass(0.1);
        }

        agents = new Agents(Agents.ADMITTING);
        agents.crowd();
        assertThat(agents.agent(300).send().waits()).isFalse();
    }

    @Test
    void classesTakeTurnsForRoomWhateverTheirLimits() {
        PolicyClass.Limits none = new PolicyClass.Limits(0, 0, 0);
        agents = new Agents(Queues.settings(Queues.flat(
                        Queues.rules("batch", PolicyClass.Thresholds.NONE, none),
                        Queues.rules("chat", PolicyClass.Thresholds.NONE, none)))
                .withSessionWait(Agents.LONGEST_WAIT));
        List<Agent> running = agents.crowd();
        List<Agent> batch =
                Stream.generate(() -> agents.agent().send()).limit(5).toList();
        Agent chat = agents.agent(Queues.inClass("chat")).send();
        assertThat(agents.announcedWaits).containsOnly(Agents.LONGEST_WAIT.plus(Queues.LONGEST_WAIT));
        assertThat(agents.agent(Queues.inClass("unknown"))
                        .send()
                        .decision
                        .getNow(null)
                        .reason())
                .isEqualTo(Reason.UNKNOWN_CLASS);

        running.get(0).answer();
        running.get(1).answer();
        agents.pass(12);

        assertThat(chat.decision.getNow(null).policyClass()).isEqualTo("chat");
        assertThat(batch).extracting(Agent::waits).containsExactly(false, true, true, true, true);
    }

    @Test
    void aConversationThatWaitsInItsClassKeepsItsRoom() {
        agents = new Agents(Queues.settings(Queues.flat(
                        Queues.rules("open", PolicyClass.Thresholds.NONE, PolicyClass.Limits.NONE),
                        Queues.rules("patient", Queues.ONE_AT_A_TIME, PolicyClass.Limits.NONE)))
                .withSessionWait(Agents.LONGEST_WAIT));
        List<Agent> running = agents.crowd();
        Agent patient = agents.agent(Queues.inClass("patient")).send();
        running.get(0).answer();
        agents.pass(10);

        Agent next = agents.agent().send();
        assertThat(List.of(patient, next)).allMatch(Agent::waits);
        patient.decision.cancel(false);
        agents.pass(1);
        assertThat(next.waits()).isFalse();
    }

    @Test
    void switchingItOffLetsTheWaitingGo() {
        agents.crowd();
        Agent held = agents.agent().send();

        agents.bench.router.reconfigure(RoutingSettings.of(PolicyName.WARMPATH, AdmissionSettings.OFF));
        agents.pass(0.2);

        assertThat(held.waits()).isFalse();
    }

    @Test
    void whileItIsOffThrashingIsWarnedOfOnce() {
        agents = new Agents(AdmissionSettings.OFF);
        Agent alone = agents.agent();
        for (int turn = 0; turn < 100; turn++) {
            alone.send().answer();
            agents.pass(0.3);
        }
        assertThat(agents.bench.warnings).isEmpty();

        agents.overflow(40);

        assertThat(agents.announcedWaits).isEmpty();
        assertThat(agents.stats().thrashing()).isTrue();
        assertThat(agents.bench.warnings).singleElement().asString().contains("are thrashing", "--admit-sessions");
    }
}
