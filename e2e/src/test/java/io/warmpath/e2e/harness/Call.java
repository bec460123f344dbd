package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.Arrays;

/** A request that has reached a scripted worker. The test decides when it is read and how it is answered. */
public final class Call {
    private final String worker;
    private final HttpExchange exchange;
    private byte[] body;

    Call(String worker, HttpExchange exchange) {
        this.worker = worker;
        this.exchange = exchange;
        exchange.getResponseHeaders().set(Workers.NAME_HEADER, worker);
    }

    public String worker() {
        return worker;
    }

    /** The path and query, as they arrived. */
    public String target() {
        return exchange.getRequestURI().toString();
    }

    /** Null if absent. */
    public String header(String name) {
        return exchange.getRequestHeaders().getFirst(name);
    }

    public synchronized byte[] body() throws IOException {
        if (body == null) {
            body = exchange.getRequestBody().readAllBytes();
        }
        return body;
    }

    public String text() throws IOException {
        return new String(body(), UTF_8);
    }

    public JsonNode json() throws IOException {
        return new ObjectMapper().readTree(body());
    }

    /** Writes to a stream until that fails. */
    public void awaitHangUp() throws Exception {
        startStream();
        Eventually.eventually(() -> assertThatIOException().isThrownBy(() -> send(" ")));
    }

    public void assertBodyIs(byte[] expected) throws IOException {
        assertThat(Arrays.mismatch(body(), expected))
                .as("where the %d bytes that arrived first differ from the %d sent", body().length, expected.length)
                .isEqualTo(-1);
    }

    public void reply(int status, String json) throws IOException {
        reply(status, "application/json", json.getBytes(UTF_8));
    }

    public void reply(int status, String contentType, byte[] content) throws IOException {
        sendHeaders(status, contentType, content.length == 0 ? -1 : content.length);
        exchange.getResponseBody().write(content);
        end();
    }

    /** Reads the body and keeps none of it. */
    public synchronized Call discardBody() throws IOException {
        body();
        body = new byte[0];
        return this;
    }

    public Call withHeader(String name, String value) {
        exchange.getResponseHeaders().set(name, value);
        return this;
    }

    public Call startStream() throws IOException {
        sendHeaders(200, "text/event-stream", 0);
        exchange.getResponseBody().flush();
        return this;
    }

    public Call send(String piece) throws IOException {
        exchange.getResponseBody().write(piece.getBytes(UTF_8));
        exchange.getResponseBody().flush();
        return this;
    }

    /** Sends the start of a longer response, so that {@link #end} will cut the connection. */
    public Call replyInPart(String start) throws IOException {
        sendHeaders(200, "application/json", start.length() + 1);
        return send(start);
    }

    /** Starts a stream with this text, and cuts the connection. */
    public void breakOff(String start) throws IOException {
        sendHeaders(200, "text/event-stream", start.length() + 1);
        send(start).end();
    }

    /** Ends the response, or drops the connection if none has begun. */
    public void end() {
        exchange.close();
    }

    private void sendHeaders(int status, String contentType, long length) throws IOException {
        body();
        exchange.getResponseHeaders().set("content-type", contentType);
        exchange.sendResponseHeaders(status, length);
    }
}
