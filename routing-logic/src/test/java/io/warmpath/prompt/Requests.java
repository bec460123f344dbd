package io.warmpath.prompt;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** Short ways to write requests and to run them. JSON here uses single quotes. */
final class Requests {
    static final ZonedDateTime NOW = ZonedDateTime.parse("2026-03-09T07:05:00Z");
    static final ObjectMapper JSON = new ObjectMapper();
    static final Path RECORDED = Assets.root().resolve("routing-logic/src/test/resources/io/warmpath/prompt/recorded");

    private static final Map<String, PromptEncoder> ENCODERS = new ConcurrentHashMap<>();

    private Requests() {}

    static ParsedRequest parseExactly(RequestFormat api, String body) throws UnreadableRequestException {
        byte[] bytes = body.getBytes(UTF_8);
        return ParsedRequest.parse(api, bytes, 0, bytes.length);
    }

    static ParsedRequest parse(RequestFormat api, String body) throws UnreadableRequestException {
        return parseExactly(api, body.replace('\'', '"'));
    }

    /** A test tokenizer with its own template. */
    static PromptEncoder model(String tokenizer) {
        return ENCODERS.computeIfAbsent(tokenizer, unused -> load(tokenizer, null));
    }

    /** SmolLM2 under {@code strings} or {@code parts}, the templates that print all that they are given. */
    static PromptEncoder printing(String template) {
        return ENCODERS.computeIfAbsent(template, unused -> load("smollm2", RECORDED.resolve(template + ".jinja")));
    }

    static PromptEncoder load(String tokenizer, Path template) {
        try {
            return PromptEncoder.load(Assets.tokenizer(tokenizer), template);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Prompt encode(PromptEncoder encoder, EngineAdapter engine, RequestFormat api, String body)
            throws UnreadableRequestException {
        return encoder.encode(parse(api, body), engine, NOW, () -> false);
    }

    static String text(PromptEncoder encoder, EngineAdapter engine, RequestFormat api, String body)
            throws UnreadableRequestException {
        return encoder.transcribe(parse(api, body), engine, NOW).text();
    }

    static int[] ids(Prompt prompt) {
        return Arrays.copyOf(prompt.ids(), prompt.length());
    }

    /** A chat whose only message is the user's, with this JSON as its content. */
    static String asking(String content) {
        return "{'messages':[{'role':'user','content':" + content + "}]}";
    }

    /** What an engine's own code made of the requests in {@code api_shapes.py}. */
    static List<JsonNode> recorded(EngineAdapter engine) throws IOException {
        return lines(RECORDED.resolve(engine.name().toLowerCase(Locale.ROOT) + ".jsonl.gz"));
    }

    /** The API of a recorded request. */
    static RequestFormat format(JsonNode line) {
        return Stream.of(RequestFormat.values())
                .filter(each -> each.path().equals(line.path("path").asText()))
                .findFirst()
                .orElseThrow();
    }

    static List<JsonNode> lines(Path file) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
            return JSON.readerFor(JsonNode.class).<JsonNode>readValues(in).readAll();
        }
    }
}
