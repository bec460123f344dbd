package io.warmpath.server.extproc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import io.warmpath.api.Placement;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds a response's id and usage, whether it is one JSON document or a stream of events, and wherever its chunks are
 * cut. Every API puts the id near the start, and the usage near the end or, as SGLang's streamed messages do, near the start. Only those are kept. Not thread-safe.
 */
final class ResponseWatcher {
    private static final int KEPT_BYTES = 8 << 10;
    // Quotes inside generated text are escaped, so text cannot pass for these keys.
    private static final Pattern ID = Pattern.compile("\"id\"\\s*:\\s*\"([^\"\\\\]{1,256})\"");
    private static final Pattern USAGE = Pattern.compile("\"(?:usage|meta_info)\"\\s*:\\s*(?=\\{)");
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Placement placement;
    private ByteString head = ByteString.EMPTY;
    private boolean seeksId = true;
    private final byte[] tail = new byte[2 * KEPT_BYTES];
    private int tailLength;

    ResponseWatcher(Placement placement) {
        this.placement = placement;
    }

    void read(ByteString chunk) {
        if (head.size() < KEPT_BYTES) {
            readHead(chunk);
        }
        ByteString newest = chunk.substring(Math.max(0, chunk.size() - KEPT_BYTES));
        if (tailLength + newest.size() > tail.length) {
            System.arraycopy(tail, tailLength - KEPT_BYTES, tail, 0, KEPT_BYTES);
            tailLength = KEPT_BYTES;
        }
        if (newest.size() < chunk.size()) {
            tailLength = 0;
        }
        newest.copyTo(tail, tailLength);
        tailLength += newest.size();
    }

    private void readHead(ByteString chunk) {
        head = head.concat(ByteString.copyFrom(chunk.substring(0, Math.min(chunk.size(), KEPT_BYTES - head.size()))
                .asReadOnlyByteBuffer()));
        Matcher id = ID.matcher(seeksId ? head.toStringUtf8() : "");
        if (id.find()) {
            seeksId = false;
            placement.responseStored(id.group(1));
        }
    }

    /** The engine's counts. */
    record Usage(int promptTokens, OptionalInt cachedTokens, OptionalInt outputTokens) {}

    /** Tells the placement of the usage too. */
    Optional<Usage> finish() {
        Optional<Usage> found = Stream.of(
                        usagesIn(new String(tail, 0, tailLength, UTF_8)).reduce((earlier, later) -> later),
                        usagesIn(head.toStringUtf8()).findFirst())
                .flatMap(Optional::stream)
                .filter(usage -> promptTokens(usage) > 0)
                .findFirst()
                .map(ResponseWatcher::counts);
        found.ifPresent(usage -> {
            placement.usage(OptionalInt.of(usage.promptTokens()), usage.cachedTokens());
            usage.outputTokens().ifPresent(placement::generated);
        });
        return found;
    }

    private static Usage counts(JsonNode usage) {
        // An embedding's usage has only the prompt's count and the total.
        boolean isAllPrompt = count(usage, "/total_tokens").equals(OptionalInt.of(promptTokens(usage)));
        return new Usage(
                promptTokens(usage),
                count(
                        usage,
                        "/prompt_tokens_details/cached_tokens",
                        "/input_tokens_details/cached_tokens",
                        "/cache_read_input_tokens",
                        "/cached_tokens"),
                isAllPrompt ? OptionalInt.of(0) : count(usage, "/completion_tokens", "/output_tokens"));
    }

    private static Stream<JsonNode> usagesIn(String text) {
        return USAGE.matcher(text).results().map(key -> {
            try {
                return JSON.readTree(text.substring(key.end()));
            } catch (IOException cutShort) {
                return JSON.missingNode();
            }
        });
    }

    /** 0 if it does not say. Anthropic's {@code input_tokens} leaves out what was read from the cache or written to it. */
    private static int promptTokens(JsonNode usage) {
        OptionalInt prompt = count(usage, "/prompt_tokens", "/input_tokens");
        return prompt.isEmpty()
                ? 0
                : prompt.getAsInt()
                        + count(usage, "/cache_read_input_tokens").orElse(0)
                        + count(usage, "/cache_creation_input_tokens").orElse(0);
    }

    private static OptionalInt count(JsonNode usage, String... pointers) {
        return Arrays.stream(pointers)
                .map(usage::at)
                .filter(value -> value.isInt() && value.intValue() >= 0)
                .mapToInt(JsonNode::intValue)
                .findFirst();
    }
}
