package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** A response of {@code /v1/responses} lives on the worker that made it. */
class StoredResponsesIT extends OnScriptedWorkers {
    private final String id = "resp_" + UUID.randomUUID();

    @Test
    void laterRequestsReturnToTheHolder() throws Exception {
        workers.answerWith(call -> call.reply(200, "{\"id\":\"" + id + "\",\"object\":\"response\"}"));

        Reply created = client.post(Client.RESPONSES, create("")).ok();

        assertThat(created.predictedPromptTokens())
                .as("a string input is tokenized")
                .isGreaterThan(50);
        assertHeldBy(created.worker());
    }

    @Test
    void aStreamIsFoundWhileItRunsHoweverItsIdIsCut() throws Exception {
        workers.hold();
        Connection stream = client.open(Client.RESPONSES, create(",\"stream\":true"));
        Call call = workers.next().startStream();
        for (String piece : List.of(
                "event: response.created\ndata: {\"response\":{\"i",
                "d\":\"" + id.substring(0, 9),
                id.substring(9) + "\"}}\n\n")) {
            call.send(piece);
            stream.awaitText(piece);
        }

        assertHeldBy(call.worker());
    }

    @Test
    void anIdThatWasNeverSeenIsLeftToAWorker() throws Exception {
        workers.answerWith(call -> call.reply(404, "{\"error\":\"no such response\"}"));

        assertThat(client.get(Client.RESPONSES + "/" + id).text()).contains("no such response");
    }

    private static String create(String moreFields) {
        return "{\"model\":\"chat\",\"input\":\"" + Conversation.freshWords(50) + "\"" + moreFields + "}";
    }

    private void assertHeldBy(String holder) throws Exception {
        workers.answerWith(call -> call.reply(200, "{}"));
        String path = Client.RESPONSES + "/" + id;

        List<Reply> replies = List.of(
                client.post(Client.RESPONSES, create(",\"previous_response_id\":\"" + id + "\"")),
                client.get(path),
                client.get(path + "?stream=true&starting_after=3"),
                client.get(path + "/input_items"),
                client.post(path + "/cancel", ""),
                client.post(path + "/cancel", "{}"));

        assertThat(replies).map(Reply::worker).containsOnly(holder);
        assertThat(replies).map(reply -> reply.decision("reason")).containsOnly("stored_response");
    }
}
