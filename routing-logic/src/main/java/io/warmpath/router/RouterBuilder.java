package io.warmpath.router;

import io.warmpath.api.Policy;
import io.warmpath.api.Router;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.WorkerTokenizer;
import io.warmpath.flowcontrol.QueueMeter;
import io.warmpath.index.MemoryBudget;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Wires every router: an embedder's, through {@link Router.Builder}, and those of the server and the simulator, which also
 * use the settings here that are not part of the API.
 */
public final class RouterBuilder implements Router.Builder {
    final Map<String, TokenSource> tokenizers = new HashMap<>();
    RoutingSettings settings = RoutingSettings.of(PolicyName.WARMPATH, AdmissionSettings.OFF);
    ReadingExecutor executor = (bodyBytes, stages) -> ForkJoinPool.commonPool().execute(stages);
    WorkerTokenizer workerTokenizer = (worker, format, body, mayUseTokenizeApi) ->
            CompletableFuture.failedFuture(new IOException("no worker is contacted"));
    QueueMeter.Source meters = QueueMeter.Source.NONE;
    QueueMeter.Source sessionMeters = QueueMeter.Source.NONE;
    Consumer<String> warnings = text -> {};
    ReservationListener listener = ReservationListener.NONE;
    RecentConversations conversations = RecentConversations.none();
    MemoryBudget memory = MemoryBudget.halfOfHeap();
    ResponseOwners.Probe responseProbe = ResponseOwners.Probe.NONE;
    RandomGenerator hashSeeds = new SecureRandom();

    @Nullable
    RandomGenerator tieBreaks;

    @Nullable
    TimeSource time;

    @Override
    public RouterBuilder policy(String name) {
        try {
            return settings(RoutingSettings.of(PolicyName.parse(name), AdmissionSettings.OFF));
        } catch (InvalidSettingException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    @Override
    public RouterBuilder policy(Policy policy) {
        return settings(RoutingSettings.of(new PolicyName(policy.name(), () -> policy), AdmissionSettings.OFF));
    }

    @Override
    public RouterBuilder executor(Executor executor) {
        return executorBySize((bodyBytes, stages) -> executor.execute(stages));
    }

    @Override
    public RouterBuilder tokenizer(String model, Path folder) throws IOException {
        tokenizers.put(model, new TokenSource.Local(PromptEncoder.load(folder, null)));
        return this;
    }

    public RouterBuilder settings(RoutingSettings settings) {
        this.settings = settings;
        return this;
    }

    public RouterBuilder executorBySize(ReadingExecutor executor) {
        this.executor = executor;
        return this;
    }

    public RouterBuilder workerTokenizer(WorkerTokenizer workerTokenizer) {
        this.workerTokenizer = workerTokenizer;
        return this;
    }

    public RouterBuilder responseProbe(ResponseOwners.Probe responseProbe) {
        this.responseProbe = responseProbe;
        return this;
    }

    public RouterBuilder memory(MemoryBudget memory) {
        this.memory = memory;
        return this;
    }

    public RouterBuilder observers(QueueMeter.Source meters, ReservationListener listener) {
        this.meters = meters;
        this.listener = listener;
        return this;
    }

    /** For the queues in which conversations wait for room. What they count as rejected goes on without room. */
    public RouterBuilder sessionMeters(QueueMeter.Source meters) {
        this.sessionMeters = meters;
        return this;
    }

    /** Hears advice for the fleet's operator, which a simulation has no use for. */
    public RouterBuilder warnings(Consumer<String> warnings) {
        this.warnings = warnings;
        return this;
    }

    public RouterBuilder conversations(RecentConversations conversations) {
        this.conversations = conversations;
        return this;
    }

    /** Replicas that share reservations need equal {@code hashSeeds}. Neither generator need be thread-safe. */
    public RouterBuilder random(RandomGenerator hashSeeds, RandomGenerator tieBreaks) {
        this.hashSeeds = hashSeeds;
        this.tieBreaks = tieBreaks;
        return this;
    }

    /** Without it, the router runs in real time on a timer thread of its own. */
    public RouterBuilder time(TimeSource time) {
        this.time = time;
        return this;
    }

    @Override
    public DefaultRouter build() {
        return new DefaultRouter(this);
    }
}
