package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerTokenizer;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a request's tokens from a worker. The render endpoints run the same code as inference, so they come first;
 * {@code /tokenize} ignores some fields, such as {@code tool_choice}. Thread-safe.
 */
public final class EngineTokenizer implements WorkerTokenizer {
    private static final Logger LOG = LoggerFactory.getLogger(EngineTokenizer.class);
    private static final int MAX_CALLS = 512;
    private static final String TOKENIZE = "/tokenize";
    private static final ObjectMapper JSON = new ObjectMapper()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY);

    @SuppressWarnings("ArrayRecordComponent") // read once, never compared
    private record Rendered(@JsonAlias("token_ids") int @Nullable [] tokens) {}

    private final EngineClient client;
    private final Semaphore calls = new Semaphore(MAX_CALLS);
    /** Forgotten after a while, since the engine may be restarted with other flags. */
    private final Set<String> absentEndpoints = forgettingAfter(Duration.ofMinutes(1));

    private final Set<String> warnedOf = forgettingAfter(Duration.ofHours(1));

    public EngineTokenizer(EngineClient client) {
        this.client = client;
    }

    private static Set<String> forgettingAfter(Duration time) {
        return Collections.newSetFromMap(Caffeine.newBuilder()
                .executor(Runnable::run)
                .expireAfterWrite(time)
                .<String, Boolean>build()
                .asMap());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // the release cannot fail
    public CompletableFuture<int[]> tokenize(
            WorkerId worker, RequestFormat format, ByteBuffer body, boolean mayUseTokenizeApi) {
        if (!calls.tryAcquire()) {
            return CompletableFuture.failedFuture(new IOException(MAX_CALLS + " calls for tokens are open already"));
        }
        List<String> paths = mayUseTokenizeApi && (format == RequestFormat.CHAT || format == RequestFormat.COMPLETIONS)
                ? List.of(format.path() + "/render", TOKENIZE)
                : List.of(format.path() + "/render");
        CompletableFuture<int[]> tokens = new CompletableFuture<>();
        tokens.whenComplete((ids, failure) -> {
            calls.release();
            if (failure != null && !tokens.isCancelled() && warnedOf.add(worker.address())) {
                LOG.warn(
                        "Worker {} gave no tokens for a request: {}",
                        worker,
                        LogText.of(EngineClient.describe(failure)));
            }
        });
        ask(worker.address(), paths.iterator(), body, tokens);
        return tokens;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // every outcome completes the tokens
    private void ask(String address, Iterator<String> paths, ByteBuffer body, CompletableFuture<int[]> tokens) {
        if (!paths.hasNext()) {
            tokens.completeExceptionally(new IOException("it has no endpoint that gives this API's tokens"));
            return;
        }
        String path = paths.next();
        if (absentEndpoints.contains(address + path)) {
            ask(address, paths, body, tokens);
            return;
        }
        CompletableFuture<EngineClient.Answer> call = client.post(address, path, body);
        tokens.whenComplete((ids, failure) -> call.cancel(true));
        call.thenAccept(answer -> {
                    // Without --enable-scale-out, vLLM forbids its render endpoints. A 404 can also be about the
                    // request's model, such as an adapter that has just been unloaded.
                    if (answer.status() == 403
                            || answer.status() == 405
                            || (answer.status() == 404 && !new String(answer.body(), UTF_8).contains("model"))) {
                        absentEndpoints.add(address + path);
                        ask(address, paths, body, tokens);
                    } else {
                        tokens.complete(firstSequence(answer));
                    }
                })
                .exceptionally(failure -> {
                    tokens.completeExceptionally(failure);
                    return null;
                });
    }

    private static int[] firstSequence(EngineClient.Answer answer) {
        try {
            Rendered[] sequences = JSON.readValue(answer.okBody(), Rendered[].class);
            int[] ids = sequences.length == 0 ? null : sequences[0].tokens();
            if (ids == null) {
                throw new IOException("its answer holds no token ids");
            }
            return ids;
        } catch (JsonProcessingException mayQuoteThePrompt) {
            throw new UncheckedIOException(new IOException("its answer is not the JSON that we expect"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
