package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseIT extends OnScriptedWorkers {
    private static final String REQUEST = "{\"model\":\"chat\",\"input\":\"Hello\",\"stream\":true}";

    /** The worker makes no token until the client has the one before, so any buffering would stall the test. */
    @ParameterizedTest
    @ValueSource(strings = {Client.CHAT, Client.RESPONSES, Client.UNKNOWN_API})
    void tokensStreamAsTheyAreMade(String path) throws Exception {
        workers.hold();
        Connection connection = client.open(path, path.equals(Client.CHAT) ? new Conversation().body() : REQUEST);
        Call call = workers.next().startStream();

        assertThat(connection.status()).isEqualTo(200);
        for (int token = 0; token < 20; token++) {
            String event = "data: {\"token\":" + token + "}\n\n";
            call.send(event);
            connection.awaitText(event);
        }
        assertThat(server.metrics().load()).isEqualTo(1);
        call.end();
        connection.awaitEnd();
        server.awaitIdle();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | application/json  | {"usage":"oops"}
            200 | application/json  | {"id":7,"usage":{"prompt_tokens":"many","cached_tokens":-1}}
            200 | application/json  | {"usage":{"prompt_tokens":
            200 | text/plain        | plain text, née ASCII
            200 | text/event-stream | data: [DONE]
            200 | application/json  | ''
            400 | application/json  | {"error":{"message":"the engine's own words"}}
            """)
    void anOddAnswerPassesUnchanged(int status, String contentType, String answer) throws Exception {
        workers.answerWith(call -> call.reply(status, contentType, answer.getBytes(UTF_8)));

        for (String path : List.of(Client.RESPONSES, Client.UNKNOWN_API)) {
            Reply reply = client.post(path, REQUEST);

            assertThat(reply.status()).isEqualTo(status);
            assertThat(reply.header("content-type")).isEqualTo(contentType);
            assertThat(reply.text()).isEqualTo(answer);
        }
    }

    @Test
    void anEventSplitAcrossChunksPassesUnchanged() throws Exception {
        List<String> pieces = List.of("da", "ta: {\"us", "age\":{\"output_to", "kens\":1}}\n", "\ndata: [DONE]\n\n");
        workers.hold();
        Connection connection = client.open(Client.RESPONSES, REQUEST);
        Call call = workers.next().startStream();

        for (String piece : pieces) {
            call.send(piece);
            assertThat(connection.nextChunk()).isEqualTo(piece);
        }
        call.end();
        assertThat(connection.nextChunk()).isEmpty();
    }

    @Test
    void aHugeEmbeddingsResponsePassesUnchanged() throws Exception {
        byte[] answer = chatOfBytes(44_000_000).getBytes(UTF_8);
        workers.answerWith(call -> call.reply(200, "application/json", answer));

        Reply reply = client.post("/v1/embeddings", "{\"model\":\"chat\",\"input\":[\"a\",\"b\"]}")
                .ok();

        assertThat(Arrays.mismatch(reply.bytes(), answer)).isEqualTo(-1);
    }

    @Test
    void aHugeWatchedStreamPassesUnchanged() throws Exception {
        String answer = chatOfBytes(44_000_000);
        workers.hold();
        CompletableFuture<Reply> reply = client.postAsync(Client.RESPONSES, REQUEST);

        workers.next().startStream().send(answer).end();

        assertThat(Arrays.mismatch(reply.get().ok().bytes(), answer.getBytes(UTF_8)))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.RESPONSES, Client.UNKNOWN_API})
    void aResponseThatTheWorkerCutsDoesNotLookComplete(String path) throws Exception {
        workers.hold();
        Connection connection = client.open(path, REQUEST);
        Call call = workers.next().replyInPart("{\"output\":");
        connection.awaitText("{\"output\":");

        call.end();

        assertThat(connection.rest()).isBlank();
        server.awaitIdle();
    }
}
