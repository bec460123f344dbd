package io.warmpath.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Tells whether a gateway obeys Warmpath, by where its requests arrive. */
public final class Steering {
    private static final int CONVERSATIONS = 6;

    private Steering() {}

    /** Each conversation reaches the worker that Warmpath names, and stays there for its prefix. */
    public static void assertSteers(Client client, String path, String model, String... headers) throws Exception {
        for (int i = 0; i < CONVERSATIONS; i++) {
            Conversation chat = new Conversation(model);
            Reply first = client.post(path, chat.body(), headers).ok();
            Reply second = client.post(path, chat.nextTurn().body(), headers).ok();
            assertThat(Arrays.asList(first.decision("worker"), second.decision("worker"), second.worker()))
                    .containsOnly(first.worker());
            assertThat(second.decision("reason")).isEqualTo("prefix");
        }
    }

    /** Requests that ask for one worker reach several, and none sees the headers that asked. */
    public static void assertClientsCannotSteer(Client client, String wish) throws Exception {
        Set<String> reached = new HashSet<>();
        for (int i = 0; i < 30; i++) {
            Reply reply = client.chat(new Conversation().body(), SteeringHeaders.naming(wish))
                    .ok();
            reached.add(reply.worker());
            assertThat(reply.json().get("headers").fieldNames())
                    .toIterable()
                    .doesNotContainAnyElementsOf(SteeringHeaders.OTHERS);
        }
        assertThat(reached).hasSizeGreaterThan(1);
    }
}
