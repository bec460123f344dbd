package io.warmpath.prompt;

import io.warmpath.prompt.UnreadableRequestException.Kind;
import io.warmpath.prompt.dialect.RequestText;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request body, parsed once. It keeps no reference to the bytes. Used by one thread at a time. */
public final class ParsedRequest {
    private static final int TEXT_SIZE_HINT_LIMIT = 1 << 20;

    private final Api api;
    private final JsonObject body;
    private final int bodyBytes;
    private final RecentConversations.Loan loan;

    private ParsedRequest(Api api, JsonObject body, int bodyBytes, RecentConversations.Loan loan) {
        this.api = api;
        this.body = body;
        this.bodyBytes = bodyBytes;
        this.loan = loan;
    }

    public static ParsedRequest parse(Api api, byte[] body, int offset, int length) throws UnreadableRequestException {
        return parse(api, body, offset, length, RecentConversations.none());
    }

    /** Builds on the conversation's last turn. The next can build on this one after {@link #release}. */
    public static ParsedRequest parse(Api api, byte[] body, int offset, int length, RecentConversations recent)
            throws UnreadableRequestException {
        RecentConversations.Loan loan = recent.newLoan();
        try {
            if (JsonReader.read(body, offset, length, loan) instanceof JsonObject object) {
                loan.parsed(body);
                return new ParsedRequest(api, object, length, loan);
            }
        } catch (JsonException e) {
            throw new UnreadableRequestException(e.isOverLimit() ? Kind.TOO_DEEP : Kind.MALFORMED_JSON, e.getMessage());
        }
        throw new UnreadableRequestException(Kind.INVALID_REQUEST, "the body must be a JSON object");
    }

    /** Call when done with this request's {@link Prompt}s, whose ids the next turn will write over. */
    public void release() {
        loan.end();
    }

    public Api api() {
        return api;
    }

    /** Null when the request names no model, or an empty one: the engine then uses its own. */
    public @Nullable String model() {
        return first("model");
    }

    public boolean streams() {
        return body.flag("stream", false);
    }

    /** Whether the worker may keep the response, for later requests to name. */
    public boolean storesResponse() {
        return api == Api.RESPONSES && body.flag("store", true);
    }

    public @Nullable String previousResponseId() {
        return api == Api.RESPONSES ? first("previous_response_id") : null;
    }

    /** OpenAI's hint that requests share a prefix. */
    public @Nullable String promptCacheKey() {
        return first("prompt_cache_key");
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
        return first("lora_path");
    }

    /** What keeps the request's blocks apart from the same tokens under another salt. */
    public @Nullable String cacheSalt(Engine engine) {
        String salt = first("cache_salt");
        String extraKey = engine == Engine.SGLANG ? first("extra_key") : null;
        return extraKey == null ? salt : Objects.toString(salt, "") + '\0' + extraKey;
    }

    /** False when the engine will compute the whole prompt, as it must to report its log probabilities. */
    public boolean readsCache(Engine engine) {
        boolean echoes = body.flag("echo", false);
        boolean echoesLogprobs = echoes && api == Api.COMPLETIONS && body.has("logprobs");
        return switch (engine) {
            case VLLM -> !echoesLogprobs && !(echoes && api == Api.CHAT) && !body.has("prompt_logprobs");
            case SGLANG ->
                !echoesLogprobs
                        && !(body.flag("return_logprob", false)
                                && Long.valueOf(0).equals(body.get("logprob_start_len")));
        };
    }

    /** Tools, roles, text and media hashes, laid out so that a later turn extends an earlier one. */
    public ByteBuffer text() throws UnreadableRequestException {
        String field = promptField();
        Object prompt = body.get(field);
        if (!(prompt instanceof String || prompt instanceof List)) {
            throw new UnreadableRequestException(Kind.INVALID_REQUEST, field + " must be a string or a list");
        }
        int sizeHint = Math.min(bodyBytes + 2048, TEXT_SIZE_HINT_LIMIT);
        return api == Api.RESPONSES || field.equals("messages")
                ? RequestText.ofConversation(body, prompt, sizeHint)
                : RequestText.ofPrompt(body, prompt, sizeHint);
    }

    private String promptField() {
        return switch (api) {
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

    int bodyBytes() {
        return bodyBytes;
    }

    JsonObject body() {
        return body;
    }

    /** A field's text, or the first sequence's where SGLang takes one for each. Empty counts as absent. */
    private @Nullable String first(String key) {
        Object value = body.get(key) instanceof List<?> list && !list.isEmpty() ? list.get(0) : body.get(key);
        return value instanceof String string && !string.isEmpty() ? string : null;
    }
}
