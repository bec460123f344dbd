package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.simulation.worker.SimulatedWorker;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs its subclass's tests in both body modes, on one deployment of simulated workers that serves several models. */
@ParameterizedClass
@EnumSource(BodyMode.class)
@ExtendWith(Shared.class)
abstract class OnSimulatedWorkers {
    static final class Stack implements Shared.Fixture {
        private final List<SimulatedWorkers> all = new ArrayList<>();

        final SimulatedWorkers plain = start(Workers.MODEL, 4, false);
        /** Warmpath is given a template that these do not use. */
        final SimulatedWorkers misdescribed = start("misdescribed", 2, false);

        final SimulatedWorkers oldTemplate = start("changing-template", 2, false);
        final SimulatedWorkers newTemplate = start("changing-template", 2, true);
        final SimulatedWorkers withoutEvents = start("gaining-events", 2, false);
        final SimulatedWorkers withEvents = start("gaining-events", 2, false);
        final Deployment deployment;

        Stack() throws Exception {
            String spaced = "template: '" + Workers.template("spaced") + "'";
            deployment = new Deployment("workers:\n"
                    + plain.entries("")
                    + misdescribed.entries(spaced)
                    + oldTemplate.entries("")
                    + newTemplate.entries(spaced)
                    + withoutEvents.entriesWithoutEvents()
                    + withEvents.entries("")
                    // Tests of these need new chats to reach every worker. The default policy would prefer whichever
                    // happened to answer soonest, while this one draws among idle workers.
                    + "models: {misdescribed: {policy: lmetric}, gaining-events: {policy: lmetric}}\n");
            deployment.awaitUsable(
                    all.stream().flatMap(group -> group.names().stream()).toList());
            // An engine shows that it publishes events only by storing something.
            for (SimulatedWorkers group : List.of(plain, oldTemplate, newTemplate, withEvents)) {
                eventually(() -> {
                    for (SimulatedWorker worker : group.all()) {
                        new Client(worker.address())
                                .chat(new Conversation(group.model()).body())
                                .ok();
                    }
                    assertThat(group.names()).map(deployment.metrics()::mode).containsOnly("events");
                });
            }
        }

        private SimulatedWorkers start(String model, int count, boolean spaced) throws Exception {
            SimulatedWorkers group = new SimulatedWorkers(model, count, spaced ? Workers.template("spaced") : null);
            all.add(group);
            return group;
        }

        @Override
        public void close() {
            deployment.close();
            all.forEach(SimulatedWorkers::close);
        }
    }

    @Parameter
    BodyMode mode;

    Stack stack;
    Client client;

    @BeforeEach
    void join(Stack shared) throws Exception {
        stack = shared;
        client = shared.deployment.client(mode);
    }

    @AfterEach
    void leaveClean() throws Exception {
        stack.deployment.assertLeftClean();
    }

    /** Sends the first turn past the gateway, and waits for the events that are Warmpath's only news of it. */
    Reply startOn(SimulatedWorker worker, Conversation chat) throws Exception {
        long before = blocks(worker);
        Reply reply = new Client(worker.address()).chat(chat.body()).ok();
        int newBlocks = (reply.enginePromptTokens() - reply.engineCachedTokens()) / 16;
        eventually(() -> assertThat(blocks(worker)).isGreaterThanOrEqualTo(before + newBlocks));
        return reply;
    }

    private long blocks(SimulatedWorker worker) throws Exception {
        return stack.deployment.metrics().sum("warmpath_worker_blocks", "worker", worker.name());
    }

    /** Sends two more turns, which must reach the first one's worker and hit its cache. Returns the last reply. */
    Reply assertFollows(Conversation chat, Reply first) throws Exception {
        Reply previous = first;
        for (int turn = 0; turn < 2; turn++) {
            Reply reply = client.chat(chat.nextTurn().body()).ok();
            assertThat(reply.worker()).isEqualTo(first.worker());
            assertThat(reply.decision("reason")).isEqualTo("prefix");
            assertThat(reply.engineCachedTokens()).isGreaterThan(previous.enginePromptTokens() - 32);
            previous = reply;
        }
        return previous;
    }
}
