package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Metrics;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.simulation.worker.SimulatedWorker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Affinity survives workers whose tokens or events are not what the others' are. */
class MixedEvidenceIT extends OnSimulatedWorkers {
    @Test
    void aWrongTemplateIsReportedAndItsWorkersAreRoutedByText() throws Exception {
        SimulatedWorkers workers = stack.misdescribed;

        eventually(() -> {
            client.chat(new Conversation(workers.model(), Conversation.freshWords(20), 50).body())
                    .ok();
            assertThat(workers.names()).map(stack.deployment.metrics()::mode).containsOnly("text");
        });

        Metrics metrics = stack.deployment.metrics();
        String log = stack.deployment.server().log();
        for (String worker : workers.names()) {
            assertThat(metrics.sum("warmpath_self_check_total", "worker", worker, "result", "differed"))
                    .isPositive();
        }
        assertThat(log).contains("first at position ").doesNotContain("river", "garden");
        assertThat(stack.plain.names()).map(metrics::mode).containsOnly("events");
        assertAffinity(workers.model(), modes(workers, "text"));
    }

    @Test
    void bothHalvesKeepAffinityWhileTheTemplateChanges() throws Exception {
        for (SimulatedWorkers half : List.of(stack.oldTemplate, stack.newTemplate)) {
            for (SimulatedWorker worker : half.all()) {
                Conversation chat = new Conversation(half.model());

                Reply last = assertFollows(chat, startOn(worker, chat));

                assertThat(last.decision("mode")).isEqualTo("events");
                assertThat(last.predictedPromptTokens()).isEqualTo(last.enginePromptTokens());
            }
        }
    }

    @Test
    void bothHalvesKeepAffinityWhileEventsAreTurnedOn() throws Exception {
        Map<String, String> modes = modes(stack.withoutEvents, "tokens");
        modes.putAll(modes(stack.withEvents, "events"));

        assertAffinity(stack.withEvents.model(), modes);
    }

    private static Map<String, String> modes(SimulatedWorkers workers, String mode) {
        Map<String, String> modes = new HashMap<>();
        workers.names().forEach(worker -> modes.put(worker, mode));
        return modes;
    }

    /** Starts chats until each of these workers has kept one, in its mode. */
    private void assertAffinity(String model, Map<String, String> modeByWorker) throws Exception {
        Map<String, String> seen = new HashMap<>();
        for (int chats = 0; chats < 100 && seen.size() < modeByWorker.size(); chats++) {
            Conversation chat = new Conversation(model, Conversation.freshWords(20), 100);
            Reply last = assertFollows(chat, client.chat(chat.body()).ok());
            seen.put(last.worker(), last.decision("mode"));
            if (!last.decision("mode").equals("text")) {
                assertThat(last.predictedPromptTokens()).isEqualTo(last.enginePromptTokens());
            }
        }
        assertThat(seen).isEqualTo(modeByWorker);
    }
}
