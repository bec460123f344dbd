package io.warmpath.router;

import io.warmpath.api.Reason;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.TokenSource;
import io.warmpath.index.BlockHasher;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.UnreadableRequestException;
import java.nio.ByteBuffer;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Makes one request's tickets, tokenizing once per token source. Used by one thread at a time. */
final class Ticketing {
    private static final int TEXT_BLOCK_BYTES = 64;

    private record Encoding(TokenSource source, EngineAdapter engine) {}

    private final BlockHasher keys;
    private final ParsedRequest request;
    private final int bodyBytes;
    private final @Nullable String adapter;
    private final Map<Encoding, Prompt> prompts = new HashMap<>();

    Ticketing(BlockHasher keys, ParsedRequest request, int bodyBytes, ModelWorkers pool) {
        this.keys = keys;
        this.request = request;
        this.bodyBytes = bodyBytes;
        this.adapter = pool.adapter() != null ? pool.adapter() : request.loraPath();
    }

    PromptBlocks ofLocalTokens(Group group, PromptEncoder encoder, ZonedDateTime now, BooleanSupplier outOfTime) {
        Encoding encoding = new Encoding(group.tokens(), group.engine());
        Prompt prompt = prompts.get(encoding);
        if (prompt == null) {
            try {
                prompt = encoder.encode(request, group.engine(), now, outOfTime);
            } catch (UnreadableRequestException e) {
                return PromptBlocks.blank(reasonFor(e), bodyBytes);
            }
            prompts.put(encoding, prompt);
        }
        return ofPrompt(group, prompt);
    }

    PromptBlocks ofWorkerTokens(Group group, int[] ids) {
        return ofPrompt(group, new Prompt(ids, ids.length, ids.length, ids.length, true, false));
    }

    private PromptBlocks ofPrompt(Group group, Prompt prompt) {
        int blockSize = group.blockSize();
        long[] blocks = keys.ofTokens(
                prompt.ids(),
                prompt.length(),
                blockSize,
                adapter,
                group.engine().cacheSalt(request),
                prompt.lastKeys());
        int reusable = group.engine().readsCache(request) ? Math.max(0, prompt.length() - 1) / blockSize : 0;
        Reason shortfall = prompt.outOfTime() ? Reason.DEADLINE : null;
        return new PromptBlocks(
                blocks, prompt.matchable() / blockSize, blockSize, reusable, prompt.totalTokens(), 0, shortfall);
    }

    PromptBlocks ofText(Group group, double bytesPerToken) {
        ByteBuffer text;
        try {
            text = request.text();
        } catch (UnreadableRequestException e) {
            return PromptBlocks.blank(reasonFor(e), bodyBytes);
        }
        int textBytes = text.remaining();
        long[] blocks =
                keys.ofText(text, TEXT_BLOCK_BYTES, adapter, group.engine().cacheSalt(request));
        int reusable = group.engine().readsCache(request) ? blocks.length : 0;
        int promptTokens = (int) Math.ceil(textBytes / bytesPerToken);
        return new PromptBlocks(blocks, 0, TEXT_BLOCK_BYTES / bytesPerToken, reusable, promptTokens, textBytes, null);
    }

    static Reason reasonFor(UnreadableRequestException failure) {
        return switch (failure.kind()) {
            case MALFORMED_JSON -> Reason.MALFORMED_JSON;
            case TOO_DEEP -> Reason.TOO_DEEP;
            case INVALID_REQUEST -> Reason.INVALID_REQUEST;
            case NO_TEMPLATE -> Reason.NO_TEMPLATE;
            case TEMPLATE_ERROR -> Reason.TEMPLATE_ERROR;
            case INVALID_TEXT -> Reason.INVALID_TEXT;
        };
    }
}
