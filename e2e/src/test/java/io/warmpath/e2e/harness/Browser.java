package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A headless Chromium, driven over its DevTools protocol. It can reach nothing but 127.0.0.1. */
public final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Tool chromium;
    private final WebSocket socket;
    private final Map<Integer, CompletableFuture<JsonNode>> calls = new ConcurrentHashMap<>();
    private int lastCall;

    public Browser() throws Exception {
        InetSocketAddress address = Loopback.free();
        chromium = new Tool(
                "chromium",
                new ProcessBuilder(
                        "chromium",
                        "--headless",
                        "--no-sandbox",
                        "--disable-background-networking",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--user-data-dir=" + Jar.scratchFolder(),
                        "--remote-debugging-port=" + address.getPort(),
                        "about:blank"));
        List<String> pages = new ArrayList<>();
        eventually(() -> {
            new Client(address)
                    .get("/json")
                    .json()
                    .valueStream()
                    .filter(target -> target.path("type").asText().equals("page"))
                    .forEach(page -> pages.add(page.path("webSocketDebuggerUrl").asText()));
            assertThat(pages).isNotEmpty();
        });
        socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(URI.create(pages.get(0)), new Answers())
                .join();
        call("Emulation.setFocusEmulationEnabled", Map.of("enabled", true));
    }

    private final class Answers implements WebSocket.Listener {
        private final StringBuilder message = new StringBuilder();

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
            message.append(part);
            if (last) {
                try {
                    JsonNode answer = JSON.readTree(message.toString());
                    Optional.ofNullable(calls.remove(answer.path("id").asInt()))
                            .ifPresent(call -> call.complete(answer));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                message.setLength(0);
            }
            from.request(1);
            return null;
        }
    }

    private JsonNode call(String method, Map<String, ?> parameters) throws Exception {
        CompletableFuture<JsonNode> answer = new CompletableFuture<>();
        calls.put(++lastCall, answer);
        socket.sendText(JSON.writeValueAsString(Map.of("id", lastCall, "method", method, "params", parameters)), true)
                .join();
        JsonNode result = answer.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(result.has("error") || result.path("result").has("exceptionDetails"))
                .as("%s", result)
                .isFalse();
        return result.get("result");
    }

    public void open(String url) throws Exception {
        call("Page.navigate", Map.of("url", url));
        eventually(() -> assertThat(evaluate("document.readyState").asText()).isEqualTo("complete"));
    }

    public JsonNode evaluate(String script) throws Exception {
        return call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true))
                .at("/result/value");
    }

    /** What a reader sees of the first element that matches. */
    public String text(String selector) throws Exception {
        return evaluate("document.querySelector('" + selector + "').innerText").asText();
    }

    public void awaitText(String selector, String... parts) throws Exception {
        eventually(() -> assertThat(text(selector)).contains(parts));
    }

    public void resize(int width) throws Exception {
        call(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", width < 600));
    }

    public void type(String text) throws Exception {
        call("Input.insertText", Map.of("text", text));
    }

    public void pressTab() throws Exception {
        press("Tab", 9, "");
    }

    public void pressEnter() throws Exception {
        press("Enter", 13, "\r");
    }

    private void press(String key, int code, String text) throws Exception {
        for (String type : List.of("keyDown", "keyUp")) {
            call(
                    "Input.dispatchKeyEvent",
                    Map.of("type", type, "key", key, "windowsVirtualKeyCode", code, "text", text));
        }
    }

    /** Checks that the page fits both widths, and saves it wide and narrow, light and dark, under {@code e2e/target/pages}. */
    public void photograph(String name) throws Exception {
        Path folder = Files.createDirectories(Assets.root().resolve("e2e/target/pages"));
        for (int width : new int[] {390, 1280}) {
            resize(width);
            assertThat(evaluate("document.documentElement.scrollWidth").asInt()).isLessThanOrEqualTo(width);
            for (String scheme : List.of("dark", "light")) {
                call(
                        "Emulation.setEmulatedMedia",
                        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
                String png = call("Page.captureScreenshot", Map.of("captureBeyondViewport", true))
                        .get("data")
                        .asText();
                Files.write(
                        folder.resolve(name + "-" + width + "-" + scheme + ".png"),
                        Base64.getDecoder().decode(png));
            }
        }
    }

    @Override
    public void close() {
        socket.abort();
        chromium.close();
    }
}
