package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SteeringHeaders;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class BadInputIT extends OnScriptedWorkers {
    private static final String ENGINE_ERROR = "{\"error\":{\"message\":\"the engine's own words\",\"code\":400}}";

    static Stream<Arguments> unreadable() {
        String chat = new Conversation().body();
        return Stream.of(
                argumentSet("cut short", "malformed_json", Client.CHAT, chat.substring(0, 500)),
                argumentSet("not JSON", "malformed_json", Client.CHAT, "model=chat"),
                argumentSet("empty", "no_body", Client.CHAT, ""),
                argumentSet("no messages", "invalid_request", Client.CHAT, "{\"model\":\"chat\",\"messages\":7}"),
                argumentSet(
                        "nested", "too_deep", Client.CHAT, "{\"a\":" + "[".repeat(100_000) + "]".repeat(100_000) + "}"),
                argumentSet("lone surrogate", "invalid_text", Client.CHAT, message("user", "\\ud800")),
                argumentSet("template raises", "template_error", Client.CHAT, message("system", "Hello")),
                argumentSet("unknown path", "unknown_path", Client.UNKNOWN_API, chat));
    }

    private static String message(String role, String content) {
        return "{\"model\":\"chat\",\"messages\":[{\"role\":\"" + role + "\",\"content\":\"" + content + "\"}]}";
    }

    @ParameterizedTest
    @MethodSource("unreadable")
    void whatCannotBeReadIsForwardedAndCounted(String reason, String path, String body) throws Exception {
        assertForwardedAndCounted(reason, path, body.getBytes(UTF_8));
    }

    @Test
    void aCompressedBodyIsForwardedAndCounted() throws Exception {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(compressed)) {
            gzip.write(chatOfBytes(MIB).getBytes(UTF_8));
        }

        Call call = assertForwardedAndCounted(
                "compressed", Client.CHAT, compressed.toByteArray(), "content-encoding", "gzip");

        assertThat(call.header("content-encoding")).isEqualTo("gzip");
    }

    private Call assertForwardedAndCounted(String reason, String path, byte[] body, String... headers)
            throws Exception {
        long before = server.metrics().requests(reason);
        workers.answerWith(call -> call.reply(400, ENGINE_ERROR));

        Reply reply = client.post(path, body, headers);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.text()).isEqualTo(ENGINE_ERROR);
        assertThat(reply.decision("reason")).isEqualTo(reason);
        assertThat(server.metrics().requests(reason)).isEqualTo(before + 1);
        Call call = workers.next();
        call.assertBodyIs(body);
        assertThat(call.worker()).isEqualTo(reply.decision("worker"));
        return call;
    }

    @Test
    void whatCannotBeReadGoesToTheLeastBusyWorker() throws Exception {
        workers.hold();
        for (int open = 0; open < 7; open++) {
            client.open(Client.CHAT, "{");
        }
        List<String> busy = workers.next(7).stream().map(Call::worker).toList();
        workers.answerWith(call -> call.reply(400, ENGINE_ERROR));

        assertThat(busy).doesNotHaveDuplicates();
        for (int i = 0; i < 5; i++) {
            assertThat(client.chat("{").worker()).isNotIn(busy);
        }
    }

    @Test
    void anUploadThatBreaksHttpHalfwayReachesNoWorker() throws Exception {
        Connection upload = client.startChunkedUpload(Client.CHAT, 5).write("{\"a\":\r\n");
        server.awaitOpenStreams(1);

        // Envoy's 400 has to pass the filter too, and can lose the race with its closing the connection.
        assertThat(upload.write("no length\r\n").everything()).matches("(?s)(HTTP/1.1 400 .*)?");
        assertThat(workers.calls()).isEmpty();
    }

    @Test
    void aTenMegabyteWordIsRouted() throws Exception {
        String body = message("user", "a".repeat(10_000_000));

        Reply reply = client.chat(body).ok();

        assertThat(reply.decision("worker")).isEqualTo(reply.worker());
        workers.next().assertBodyIs(body.getBytes(UTF_8));
    }

    @Test
    void aModelThatNoWorkerServesGetsAnOpenAiShaped404() throws Exception {
        Reply reply = client.chat(new Conversation("private\"\r\nname").body());

        assertThat(reply.status()).isEqualTo(404);
        assertThat(reply.header("content-type")).isEqualTo("application/json");
        assertThat(reply.json().at("/error/code").asText()).isEqualTo("model_not_found");
        assertThat(workers.calls()).isEmpty();
        assertThat(server.metrics().page() + server.log()).doesNotContain("private");
    }

    @Test
    void aClientCannotChooseItsDestination() throws Exception {
        Conversation chat = new Conversation();
        String holder = client.chat(chat.body()).ok().worker();
        workers.next();

        for (String wanted : workers.names()) {
            Reply reply = client.chat(chat.nextTurn().body(), SteeringHeaders.naming(wanted));

            assertThat(reply.ok().worker()).isEqualTo(holder);
            Call call = workers.next();
            assertThat(call.header(SteeringHeaders.DESTINATION)).startsWith(holder);
            assertThat(SteeringHeaders.OTHERS).map(call::header).containsOnlyNulls();
        }
    }
}
