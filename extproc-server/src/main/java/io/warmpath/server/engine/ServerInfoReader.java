package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Asks an engine about its own setup. */
final class ServerInfoReader {
    private ServerInfoReader() {}

    /** Older versions lack these pages, which is no fault. It fails if the engine could not answer now. */
    static CompletableFuture<ServerInfo> ask(EngineClient client, String address, EngineAdapter engine) {
        List<CompletableFuture<JsonObject>> pages = engine.infoPaths().stream()
                .map(path -> client.get(address, path).thenApply(ServerInfoReader::parse))
                .toList();
        return CompletableFuture.allOf(pages.toArray(CompletableFuture[]::new))
                .thenApply(all -> engine.describe(
                        pages.stream().map(CompletableFuture::join).toList()));
    }

    private static JsonObject parse(EngineClient.Answer answer) {
        try {
            boolean isAbsent = answer.status() != 200 && answer.status() < 502;
            return !isAbsent
                            && JsonReader.read(new String(answer.okBody(), UTF_8), new JsonReader.Allowance())
                                    instanceof JsonObject page
                    ? page
                    : new JsonObject();
        } catch (JsonException notThatPage) {
            return new JsonObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
