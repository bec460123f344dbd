package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.Set;

/** A whole response. */
public final class Reply {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpResponse<byte[]> response;

    Reply(HttpResponse<byte[]> response) {
        this.response = response;
    }

    public int status() {
        return response.statusCode();
    }

    /** Null if absent. */
    public String header(String name) {
        return response.headers().firstValue(name).orElse(null);
    }

    public Set<String> headerNames() {
        return response.headers().map().keySet();
    }

    public byte[] bytes() {
        return response.body();
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    public JsonNode json() throws IOException {
        return JSON.readTree(bytes());
    }

    /** The worker that answered, by its own word. */
    public String worker() {
        return header(Workers.NAME_HEADER);
    }

    /** One of the {@code x-warmpath-} headers. */
    public String decision(String name) {
        return header("x-warmpath-" + name);
    }

    public Reply ok() {
        assertThat(status()).as(() -> "status of " + text()).isEqualTo(200);
        return this;
    }

    public int predictedPromptTokens() {
        return Integer.parseInt(decision("prompt-tokens"));
    }

    public int predictedCachedTokens() {
        return Integer.parseInt(decision("cached-tokens"));
    }

    public int enginePromptTokens() throws IOException {
        return json().requiredAt("/usage/prompt_tokens").intValue();
    }

    public int engineCachedTokens() throws IOException {
        return json().requiredAt("/usage/prompt_tokens_details/cached_tokens").intValue();
    }
}
