package io.warmpath.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.server.demo.Results.Answer;
import io.warmpath.server.demo.Results.TokenCounts;
import io.warmpath.simulation.workload.ChatTurn;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Streams chat completions, as any client of the gateway could. Thread-safe. */
final class ChatClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String EVENT = "data: {";

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final AtomicLong sent = new AtomicLong();
    private final URI url;
    private final String model;

    ChatClient(URI url, String model) {
        this.url = url;
        this.model = model;
    }

    Answer ask(ChatTurn turn) throws IOException, InterruptedException {
        HttpRequest request = request(turn);
        long sentNanos = System.nanoTime();
        HttpResponse<InputStream> response = http.send(request, HttpResponse.BodyHandlers.ofInputStream());
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(response.body(), UTF_8))) {
            if (response.statusCode() != 200) {
                throw new IOException("status " + response.statusCode() + ": " + lines.readLine());
            }
            Duration firstToken = null;
            String lastEvent = "";
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(EVENT)) {
                    firstToken = firstToken == null ? Duration.ofNanos(System.nanoTime() - sentNanos) : firstToken;
                    lastEvent = line.substring(EVENT.length() - 1);
                }
            }
            JsonNode usage = JSON.readTree(lastEvent).path("usage");
            if (firstToken == null || !usage.isObject()) {
                throw new IOException("the stream ended early");
            }
            TokenCounts reported = new TokenCounts(
                    usage.path("prompt_tokens").asInt(),
                    usage.at("/prompt_tokens_details/cached_tokens").asInt());
            return new Answer(firstToken, reported, predicted(response.headers()));
        }
    }

    private HttpRequest request(ChatTurn turn) throws IOException {
        ObjectNode body = JSON.createObjectNode()
                .put("model", model)
                .putPOJO("messages", turn.messages())
                .put("max_tokens", turn.outputTokens())
                .put("stream", true);
        body.putObject("stream_options").put("include_usage", true);
        return HttpRequest.newBuilder(url)
                .header("content-type", "application/json")
                .header("x-request-id", "demo-" + sent.incrementAndGet())
                .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
                .build();
    }

    private static @Nullable TokenCounts predicted(HttpHeaders headers) {
        OptionalLong prompt = headers.firstValueAsLong("x-warmpath-prompt-tokens");
        OptionalLong cached = headers.firstValueAsLong("x-warmpath-cached-tokens");
        return prompt.isPresent() && cached.isPresent()
                ? new TokenCounts((int) prompt.getAsLong(), (int) cached.getAsLong())
                : null;
    }
}
