package io.warmpath.prompt;

import io.warmpath.api.Reason;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.render.RequestText;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request body, parsed once. It keeps no reference to the bytes. Used by one thread at a time. */
public final class ParsedRequest {
    private static final int TEXT_SIZE_HINT_LIMIT = 1 << 20;

    private final RequestFormat format;
    private final JsonObject body;
    private final int bodyBytes;
    private final RecentConversations.Loan loan;

    private ParsedRequest(RequestFormat format, JsonObject body, int bodyBytes, RecentConversations.Loan loan) {
        this.format = format;
        this.body = body;
        this.bodyBytes = bodyBytes;
        this.loan = loan;
    }

    public static ParsedRequest parse(RequestFormat format, byte[] body, int offset, int length)
            throws UnreadableRequestException {
        return parse(format, body, offset, length, RecentConversations.none());
    }

    /** Builds on the conversation's last turn. The next can build on this one after {@link #release}. */
    public static ParsedRequest parse(
            RequestFormat format, byte[] body, int offset, int length, RecentConversations recent)
            throws UnreadableRequestException {
        RecentConversations.Loan loan = recent.newLoan();
        try {
            if (JsonReader.read(body, offset, length, loan) instanceof JsonObject object) {
                loan.parsed(body);
                return new ParsedRequest(format, object, length, loan);
            }
        } catch (JsonException e) {
            throw new UnreadableRequestException(
                    e.isOverLimit() ? Reason.TOO_DEEP : Reason.MALFORMED_JSON, e.getMessage());
        }
        throw new UnreadableRequestException(Reason.INVALID_REQUEST, "the body must be a JSON object");
    }

    /** Call when done with this request's {@link Prompt}s, whose ids the next turn will write over. */
    public void release() {
        loan.end();
    }

    public RequestFormat format() {
        return format;
    }

    /** Null when the request names no model, or an empty one: the engine then uses its own. */
    public @Nullable String model() {
        return firstText("model");
    }

    public boolean streams() {
        return body.flag("stream", false);
    }

    /** Whether the worker may keep the response, for later requests to name. */
    public boolean storesResponse() {
        return format == RequestFormat.RESPONSES && body.flag("store", true);
    }

    public @Nullable String previousResponseId() {
        return format == RequestFormat.RESPONSES ? firstText("previous_response_id") : null;
    }

    /** OpenAI's hint that requests share a prefix. */
    public @Nullable String promptCacheKey() {
        return firstText("prompt_cache_key");
    }

    /** The most output that the request asks room for, or 0. Engines refuse a request whose prompt and output cannot fit. */
    public int maxOutputTokens() {
        return Stream.of(
                        body.get("max_completion_tokens"),
                        body.get("max_tokens"),
                        body.get("max_output_tokens"),
                        body.object("sampling_params").get("max_new_tokens"))
                .filter(Long.class::isInstance)
                .mapToInt(limit -> (int) Math.max(0, Math.min(Integer.MAX_VALUE, (Long) limit)))
                .findFirst()
                .orElse(0);
    }

    /** Dynamo's hint, or 0. */
    public int priority() {
        return (int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, agentHint("priority")));
    }

    /** Dynamo's hint, or 0. */
    public long strictPriority() {
        return Math.max(0, agentHint("strict_priority"));
    }

    private long agentHint(String name) {
        return body.object("nvext").object("agent_hints").get(name) instanceof Long hint ? hint : 0;
    }

    /** The adapter that SGLang's {@code lora_path} names for the first sequence. */
    public @Nullable String loraPath() {
        return firstText("lora_path");
    }

    public boolean echoesLogprobs() {
        return format == RequestFormat.COMPLETIONS && body.flag("echo", false) && body.has("logprobs");
    }

    /** Tools, roles, text and media hashes, laid out so that a later turn extends an earlier one. */
    public ByteBuffer text() throws UnreadableRequestException {
        String field = promptField();
        Object prompt = body.get(field);
        if (!(prompt instanceof String || prompt instanceof List)) {
            throw new UnreadableRequestException(Reason.INVALID_REQUEST, field + " must be a string or a list");
        }
        int sizeHint = Math.min(bodyBytes + 2048, TEXT_SIZE_HINT_LIMIT);
        return format == RequestFormat.RESPONSES || field.equals("messages")
                ? RequestText.ofConversation(body, prompt, sizeHint)
                : RequestText.ofPrompt(body, prompt, sizeHint);
    }

    private String promptField() {
        return switch (format) {
            case CHAT, MESSAGES -> "messages";
            case RESPONSES -> "input";
            case EMBEDDINGS -> body.has("messages") ? "messages" : "input";
            case COMPLETIONS -> "prompt";
            case GENERATE -> body.has("input_ids") ? "input_ids" : "text";
        };
    }

    @Nullable
    Conversation conversationToEncode() {
        return loan.forEncoding();
    }

    public int bodyBytes() {
        return bodyBytes;
    }

    public JsonObject body() {
        return body;
    }

    /** A field's text, or the first sequence's where a batch has one for each. Empty counts as absent. */
    public @Nullable String firstText(String key) {
        Object value = body.get(key) instanceof List<?> list && !list.isEmpty() ? list.get(0) : body.get(key);
        return value instanceof String string && !string.isEmpty() ? string : null;
    }
}
