package io.warmpath.server.engine;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.fleet.TokenSource;
import io.warmpath.log.FaultLog;
import io.warmpath.prompt.ModelFiles;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.ModelConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.server.runtime.Threads;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/** Loads each tokenizer and template once, in the background, and tries again after a failure. Thread-safe. */
public final class TokenSources implements AutoCloseable {

    private static final int THREADS = 4;
    private static final Duration FIRST_RETRY = Duration.ofSeconds(10);

    /** @param names folders or hub names, tried in order */
    private record Recipe(List<String> names, @Nullable Path template, Map<String, Object> templateKwargs) {}

    private record Attempt(CompletableFuture<PromptEncoder> encoder, long startNanos, int number) {}

    private final ModelHub hub;
    private final SegmentCache segments;
    private final Duration firstRetry;
    private final Logger log;
    private final ExecutorService loaders = Executors.newFixedThreadPool(THREADS, Threads.named("tokenizer-load"));
    /** Every poll touches what its worker uses, so only retired models expire. */
    private final Map<Recipe, Attempt> attempts = Caffeine.newBuilder()
            .executor(Runnable::run)
            .expireAfterAccess(Duration.ofMinutes(10))
            .<Recipe, Attempt>build()
            .asMap();

    public TokenSources(ModelHub hub, SegmentCache segments) {
        this(hub, segments, FIRST_RETRY, LoggerFactory.getLogger(TokenSources.class));
    }

    /** For a caller that reports failures itself. */
    public static TokenSources quiet(ModelHub hub, SegmentCache segments) {
        return new TokenSources(hub, segments, FIRST_RETRY, NOPLogger.NOP_LOGGER);
    }

    TokenSources(ModelHub hub, SegmentCache segments, Duration firstRetry, Logger log) {
        this.log = log;
        this.hub = hub;
        this.segments = segments;
        this.firstRetry = firstRetry;
    }

    /**
     * Loads the folders and templates that the user named. A mistake in those should stop start-up, whereas a hub's
     * outage should not. Pass the result to {@link #await}.
     */
    public CompletableFuture<Void> loadNamedFiles(ServerConfig config) {
        List<List<String>> models = config.models().isEmpty()
                ? List.of(List.of())
                : config.models().keySet().stream().map(List::of).toList();
        boolean discovers = config.pools().stream().anyMatch(pool -> !(pool.members() instanceof Members.Listed));
        List<ModelConfig> named = Stream.concat(
                        config.workers().stream().map(WorkerConfig::model),
                        discovers ? Stream.of(ModelConfig.UNSET) : Stream.empty())
                .distinct()
                .flatMap(own -> models.stream().map(names -> config.modelOf(own, names)))
                .distinct()
                .toList();
        return CompletableFuture.allOf(named.stream().map(this::loadIfLocal).toArray(CompletableFuture[]::new));
    }

    /** Waits for the files to load, and throws {@link InvalidSettingException} naming a file that cannot be used. */
    public static void await(CompletableFuture<Void> namedFiles) {
        try {
            namedFiles.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof InvalidSettingException invalid ? invalid : e;
        }
    }

    private CompletableFuture<?> loadIfLocal(ModelConfig model) {
        String name = model.tokenizer();
        if (name == null || model.isByWorker() || ModelHub.isHubName(name)) {
            Path template = model.template();
            return template == null
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.runAsync(() -> checkTemplate(template), loaders);
        }
        return attempts.compute(
                        recipe(model, List.of()),
                        (recipe, last) ->
                                last == null || last.encoder().isCompletedExceptionally() ? start(recipe, 0) : last)
                .encoder();
    }

    private static void checkTemplate(Path template) {
        try {
            ModelFiles.checkTemplate(template);
        } catch (IOException e) {
            throw new InvalidSettingException(EngineClient.describe(e));
        }
    }

    /** Never blocks. Fails with what a user should be told, until a later attempt succeeds. */
    CompletableFuture<TokenSource> sourceFor(ModelConfig model, ModelList served, ServerInfo info) {
        TokenSource remote = new TokenSource.Remote(served.names().get(0));
        if (model.isByWorker()) {
            return CompletableFuture.completedFuture(remote);
        } else if (model.tokenizer() == null && !served.engine().has(EngineAdapter.Trait.EXPOSES_ITS_CACHE)) {
            return CompletableFuture.completedFuture(new TokenSource.Missing());
        }
        Attempt attempt = attempts.compute(recipe(model, served.tokenizerNames(info)), (recipe, last) -> {
            if (last != null && !isDueAgain(last)) {
                return last;
            }
            return reported(
                    start(recipe, last == null ? 0 : last.number() + 1),
                    served.names().get(0));
        });
        return attempt.encoder().thenApply(encoder -> {
            boolean needsEngine = model.template() == null && served.engine().buildsPromptsInCode(encoder.files());
            return needsEngine ? remote : new TokenSource.Local(encoder);
        });
    }

    /** The model's {@code architectures}, once {@link #sourceFor} has loaded its files; else empty. */
    String architecturesOf(ModelConfig model, ModelList served, ServerInfo info) {
        Attempt attempt = attempts.get(recipe(model, served.tokenizerNames(info)));
        return attempt == null
                ? ""
                : attempt.encoder()
                        .thenApply(encoder -> encoder.files().architectures())
                        .exceptionally(failure -> "")
                        .getNow("");
    }

    private static Recipe recipe(ModelConfig model, List<String> namedByWorker) {
        String name = model.tokenizer();
        return new Recipe(name != null ? List.of(name) : namedByWorker, model.template(), model.templateKwargs());
    }

    /** The pause doubles, up to 32 times the first. */
    private boolean isDueAgain(Attempt last) {
        long pauseNanos = firstRetry.toNanos() << Math.min(5, last.number());
        return last.encoder().isCompletedExceptionally() && System.nanoTime() - last.startNanos() >= pauseNanos;
    }

    private Attempt start(Recipe recipe, int number) {
        return new Attempt(CompletableFuture.supplyAsync(() -> load(recipe), loaders), System.nanoTime(), number);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // only logs
    private Attempt reported(Attempt attempt, String model) {
        attempt.encoder().whenComplete((encoder, failure) -> {
            if (failure == null && attempt.number() > 0) {
                log.info("The tokenizer of model {} is loaded now", LogText.of(model));
            } else if (failure != null && attempt.number() == 0) {
                log.warn(
                        "Model {} has no tokenizer, so we ask its workers for tokens, or else compare text, while we keep trying: {}. Name one"
                                + " with --tokenizer, or under 'models' in the configuration.",
                        LogText.of(model),
                        LogText.of(EngineClient.describe(failure)));
            }
        });
        return attempt;
    }

    private PromptEncoder load(Recipe recipe) {
        StringJoiner problems = new StringJoiner("; ");
        for (String name : recipe.names()) {
            try {
                ModelFiles files = ModelFiles.load(hub.folderFor(name), recipe.template(), segments);
                return WarmUp.of(new PromptEncoder(files, recipe.templateKwargs()));
            } catch (IOException e) {
                problems.add(EngineClient.describe(e));
            } catch (OutOfMemoryError e) {
                // The future would pass it off as a missing tokenizer.
                FaultLog.report(log, "The heap is too small to load a tokenizer", e);
                throw e;
            }
        }
        throw new InvalidSettingException(problems.toString());
    }

    @Override
    public void close() {
        loaders.shutdownNow();
    }
}
