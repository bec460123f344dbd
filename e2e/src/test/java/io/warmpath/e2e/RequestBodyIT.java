package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestBodyIT extends OnScriptedWorkers {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 61_999, 62_000, 62_001, 65_536, MIB, MIB + 1, 4 * MIB + 1, 8 * MIB})
    void anyBytesArriveUnchanged(int length) throws Exception {
        byte[] body = new byte[length];
        new Random(length).nextBytes(body);

        client.post(Client.CHAT, body).ok();
        workers.next().assertBodyIs(body);

        client.postChunked(Client.CHAT, body).ok();
        workers.next().assertBodyIs(body);
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, MIB + 1, 8 * MIB, MAX_BODY_BYTES})
    void aChatIsReadAndArrivesUnchanged(int length) throws Exception {
        byte[] body = chatOfBytes(length).getBytes(UTF_8);

        Reply reply = client.post(Client.CHAT, body).ok();

        workers.next().assertBodyIs(body);
        assertThat(reply.decision("mode")).isEqualTo("tokens");
        assertThat(reply.decision("worker")).isEqualTo(reply.worker());
    }

    @Test
    void keyOrderSpacingAndEscapesAreKeptInTheBytesAndOrderInTheTokens() throws Exception {
        String body = """
                { "tools":[{"type":"function","function":{"name":"f","parameters":{"properties":%s}}}],\r
                \t"temperature": 1.0e0, "model":"chat", "messages":[{"content":"caf\\u00e9 é %s","role":"user"}] }
                """;
        String question = Conversation.freshWords(300);
        String zFirst = body.formatted("{\"z\":{},\"a\":{}}", question);

        Reply first = client.chat(zFirst).ok();
        Reply again = client.chat(zFirst).ok();
        Reply sorted =
                client.chat(body.formatted("{\"a\":{},\"z\":{}}", question)).ok();

        workers.next().assertBodyIs(zFirst.getBytes(UTF_8));
        assertThat(again.worker()).isEqualTo(first.worker());
        assertThat(again.predictedCachedTokens()).isGreaterThan(300);
        assertThat(sorted.predictedCachedTokens()).isLessThan(100);
    }

    @Test
    void aBodyAnnouncedAsTooLargeIsRefusedBeforeItIsSent() throws Exception {
        long before = server.metrics().requests("too_large");

        Connection upload = client.startUpload(Client.CHAT, MAX_BODY_BYTES + 1);

        assertThat(upload.status()).isEqualTo(413);
        upload.awaitText("\"code\":\"request_too_large\"");
        assertThat(server.metrics().requests("too_large")).isEqualTo(before + 1);
        assertThat(workers.calls()).isEmpty();
    }

    @Test
    void aBodyThatProvesTooLargeIsRefusedBeforeItEnds() throws Exception {
        Connection upload =
                client.startChunkedUpload(Client.CHAT, 2 * MAX_BODY_BYTES).write(" ".repeat(MAX_BODY_BYTES + 1));

        assertThat(upload.status()).isEqualTo(413);
        assertThat(workers.calls()).isEmpty();
    }

    @Test
    void aClientThatAsksBeforeSendingIsToldToContinue() throws Exception {
        String body = chatOfBytes(2000);
        Connection upload = client.connect()
                .write("POST " + Client.CHAT
                        + " HTTP/1.1\r\nhost: test\r\nexpect: 100-continue\r\ncontent-length: 2000\r\n\r\n");

        assertThat(upload.status()).isEqualTo(100);
        upload.write(body).awaitText("HTTP/1.1 200");
        workers.next().assertBodyIs(body.getBytes(UTF_8));
    }
}
