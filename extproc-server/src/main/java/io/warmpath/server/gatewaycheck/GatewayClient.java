package io.warmpath.server.gatewaycheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.warmpath.server.observe.ProbeReport;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends the check's requests, as a client of the gateway would. */
public final class GatewayClient {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    /** The report is null if Warmpath added none. */
    record Response(int status, String body, @Nullable ProbeReport report) {
        boolean succeeded() {
            return status / 100 == 2;
        }

        String summary() {
            return "status " + status + (body.isBlank() ? "" : " (" + Ascii.truncate(body.strip(), 160, "...") + ")");
        }
    }

    private final HttpClient http;
    private final String base;
    private final Map<String, String> headers;

    /** The URL is the one that clients have, with or without its {@code /v1}. */
    public GatewayClient(URI url, Map<String, String> headers) {
        this.http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        this.base = url.toString().replaceFirst("(/v1(/chat/completions)?)?/*$", "");
        this.headers = headers;
    }

    /** A client of the same gateway that sends no {@code authorization}. */
    GatewayClient withoutKey() {
        return new GatewayClient(
                URI.create(base), Maps.filterKeys(headers, name -> !name.equalsIgnoreCase("authorization")));
    }

    Response get(String path) throws IOException {
        return send(request(path, Map.of()).GET());
    }

    Response post(String path, String json, Map<String, String> moreHeaders) throws IOException {
        return send(request(path, moreHeaders)
                .setHeader("content-type", "application/json")
                .header(ProbeReport.HEADER, "1")
                .POST(HttpRequest.BodyPublishers.ofString(json)));
    }

    private HttpRequest.Builder request(String path, Map<String, String> moreHeaders) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + path));
        headers.forEach(request::header);
        moreHeaders.forEach(request::header);
        return request;
    }

    private Response send(HttpRequest.Builder builder) throws IOException {
        HttpRequest request = builder.timeout(TIMEOUT).build();
        try {
            HttpResponse<InputStream> response = http.send(request, HttpResponse.BodyHandlers.ofInputStream());
            try (InputStream body = response.body()) {
                return new Response(
                        response.statusCode(),
                        new String(body.readNBytes(MAX_RESPONSE_BYTES), UTF_8),
                        ProbeReport.parse(response.headers()
                                .firstValue(ProbeReport.HEADER)
                                .orElse("")));
            }
        } catch (ConnectException e) {
            throw new IOException(
                    "no connection could be made to " + request.uri().getAuthority(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }
}
