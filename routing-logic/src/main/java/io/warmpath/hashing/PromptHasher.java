package io.warmpath.hashing;

import io.warmpath.api.Reason;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.TokenizationGroup;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.fleet.WorkerTokenizer;
import io.warmpath.index.BlockHasher;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.Media;
import io.warmpath.time.TimeSource;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Hashes a prompt for each group of its workers, from wherever that group's tokens come. Thread-safe. */
public record PromptHasher(
        BlockHasher hasher, WorkerTokenizer workerTokenizer, BytesPerTokenEstimator bytesPerToken, TimeSource time) {
    static final int TEXT_BLOCK_BYTES = 64;

    /** For a prompt of tokens on workers in text mode, which have no block size in common. */
    private static final int ASSUMED_BLOCK_SIZE = 16;

    /** Groups that differ only in block size share their tokens. */
    private record Encoding(TokenSource source, EngineAdapter engine) {}

    public static boolean needsWorkerTokens(List<WorkerSnapshot> workers) {
        return workers.stream()
                .flatMap(snapshot -> snapshot.groups().stream())
                .anyMatch(group -> group.tokens() instanceof TokenSource.Remote);
    }

    /**
     * Starts a call to the least busy worker of each group that we cannot tokenize for. Usually there is none.
     * A request with media is compared as text instead: a worker's ids are the same for all images of a size, and it
     * would have to fetch and process each image twice.
     */
    public Map<TokenSource, CompletableFuture<int[]>> fetchWorkerTokens(
            List<WorkerSnapshot> workers, ParsedRequest request, ByteBuffer body) {
        Map<TokenSource, CompletableFuture<int[]>> calls = new HashMap<>();
        for (WorkerSnapshot snapshot : workers) {
            for (TokenizationGroup group : snapshot.groups()) {
                if (group.tokens() instanceof TokenSource.Remote && !calls.containsKey(group.tokens())) {
                    if (Media.isIn(request.body())) {
                        return calls;
                    }
                    Worker idlest = snapshot.membersOf(group)
                            .min(Comparator.comparingInt(worker -> worker.load().activeRequests()))
                            .orElseThrow();
                    calls.put(
                            group.tokens(),
                            workerTokenizer.tokenize(
                                    idlest.id(),
                                    request.format(),
                                    body,
                                    group.engine().tokenizesAsItServes(request)));
                }
            }
        }
        return calls;
    }

    public PromptBlocksByGroup hashTokens(int[] ids, ModelWorkers model, List<WorkerSnapshot> workers) {
        return PromptBlocksByGroup.of(workers, group -> {
            int blockSize = group.blockSize() > 0 ? group.blockSize() : ASSUMED_BLOCK_SIZE;
            long[] keys = hasher.ofTokens(ids, ids.length, blockSize, model.adapter(), null);
            return new PromptBlocks(
                    keys, keys.length, blockSize, Math.max(0, ids.length - 1) / blockSize, ids.length, 0, null);
        });
    }

    /** Renders, tokenizes and hashes a body. The calls in {@code workerTokens} must have ended. */
    public PromptBlocksByGroup hashBody(
            ParsedRequest request,
            ModelWorkers model,
            List<WorkerSnapshot> workers,
            Map<TokenSource, CompletableFuture<int[]>> workerTokens,
            BooleanSupplier outOfTime) {
        String adapter = model.adapter() != null ? model.adapter() : request.loraPath();
        Map<Encoding, Prompt> prompts = new HashMap<>(2);
        PromptBlocksByGroup blocks = PromptBlocksByGroup.of(workers, group -> {
            CompletableFuture<int[]> answer = workerTokens.get(group.tokens());
            try {
                if (group.tokens() instanceof TokenSource.Local local) {
                    Encoding encoding = new Encoding(local, group.engine());
                    Prompt prompt = prompts.get(encoding);
                    if (prompt == null) {
                        try {
                            prompt = local.encoder().encode(request, group.engine(), time.now(), outOfTime);
                        } catch (UnreadableRequestException e) {
                            if (e.reason() != Reason.NO_TEMPLATE && e.reason() != Reason.TEMPLATE_ERROR) {
                                throw e;
                            }
                            // The engine may have another template than ours.
                            return ofText(
                                    request,
                                    group,
                                    adapter,
                                    bytesPerToken.bytesPerToken(model.nameIn(Map.of())),
                                    e.reason());
                        }
                        prompts.put(encoding, prompt);
                    }
                    return ofPrompt(prompt, request, group, adapter);
                } else if (answer == null || answer.isCompletedExceptionally()) {
                    return ofText(
                            request,
                            group,
                            adapter,
                            bytesPerToken.bytesPerToken(model.nameIn(Map.of())),
                            answer == null ? null : Reason.WORKER_TOKENIZER_ERROR);
                }
                int[] ids = answer.join();
                return ofPrompt(
                        new Prompt(ids, ids.length, ids.length, ids.length, true, false), request, group, adapter);
            } catch (UnreadableRequestException e) {
                return PromptBlocks.unhashed(e.reason(), request.bodyBytes());
            }
        });
        request.release();
        return blocks.readFrom(request.format());
    }

    private PromptBlocks ofPrompt(
            Prompt prompt, ParsedRequest request, TokenizationGroup group, @Nullable String adapter) {
        int blockSize = group.blockSize();
        long[] keys = hasher.ofTokens(
                prompt.ids(),
                prompt.length(),
                blockSize,
                adapter,
                group.engine().cacheSalt(request),
                prompt.lastKeys());
        int reusable = group.engine().readsCache(request) ? Math.max(0, prompt.length() - 1) / blockSize : 0;
        Reason degraded = prompt.outOfTime() ? Reason.DEADLINE : null;
        int verifiable = group.engine().announcesSalt(request) ? prompt.matchable() / blockSize : 0;
        return new PromptBlocks(
                keys,
                verifiable,
                blockSize,
                reusable,
                prompt.totalTokens(),
                0,
                degraded,
                Arrays.copyOfRange(prompt.ids(), keys.length * blockSize, prompt.length()));
    }

    private PromptBlocks ofText(
            ParsedRequest request,
            TokenizationGroup group,
            @Nullable String adapter,
            double tokenBytes,
            @Nullable Reason why)
            throws UnreadableRequestException {
        ByteBuffer text = request.text();
        long[] keys =
                hasher.ofText(text, TEXT_BLOCK_BYTES, adapter, group.engine().cacheSalt(request));
        int reusable = group.engine().readsCache(request) ? keys.length : 0;
        int promptTokens = (int) Math.ceil(text.remaining() / tokenBytes);
        return new PromptBlocks(keys, 0, TEXT_BLOCK_BYTES / tokenBytes, reusable, promptTokens, text.remaining(), why);
    }
}
