package io.warmpath.router;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.fleet.WorkerTokenizer;
import io.warmpath.flowcontrol.QueueMeter;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A router in virtual time, over workers that report what an engine with the real template would. */
final class Bench {
    static final String CHAT = RequestFormat.CHAT.path();
    static final int BLOCK = 16;
    static final PromptEncoder REAL = encoder(null);
    private static final ObjectMapper JSON = new ObjectMapper();

    final VirtualTime time = new VirtualTime();
    final Fleet fleet;
    /** What a worker really renders with, where that is not {@link #REAL}. */
    final Map<String, PromptEncoder> engineEncoders = new HashMap<>();

    final List<String> warnings = new ArrayList<>();
    Executor heavyWork = Runnable::run;
    Consumer<ReplicaEvent> replicas = note -> {};
    WorkerTokenizer workerTokenizer = (worker, api, body, mayUseTokenizeApi) ->
            CompletableFuture.completedFuture(tokens(worker.address(), api, body));

    final DefaultRouter router;
    private final Map<Worker, Set<Long>> cached = new HashMap<>();

    Bench(boolean selfCheck) {
        this(new RoutingSettings(
                PolicySettings.defaultsOf(PolicyName.WARMPATH),
                Map.of(),
                AffinitySettings.DEFAULTS,
                selfCheck,
                Duration.ofMillis(500),
                AdmissionSettings.OFF,
                SteeringSettings.DEFAULTS));
    }

    Bench(RoutingSettings settings) {
        this(settings, QueueMeter.Source.NONE);
    }

    Bench(SteeringSettings steering) {
        this(settings(steering));
    }

    static RoutingSettings settings(SteeringSettings steering) {
        return new RoutingSettings(
                PolicySettings.defaultsOf(PolicyName.WARMPATH),
                Map.of(),
                AffinitySettings.DEFAULTS,
                false,
                Duration.ofMillis(500),
                AdmissionSettings.OFF,
                steering);
    }

    Bench(RoutingSettings settings, QueueMeter.Source meters) {
        router = new RouterBuilder()
                .settings(settings)
                .time(time)
                .executor(task -> heavyWork.execute(task))
                .workerTokenizer((worker, api, body, mayUseTokenizeApi) ->
                        workerTokenizer.tokenize(worker, api, body, mayUseTokenizeApi))
                .observers(meters, new ReservationListener() {
                    @Override
                    public boolean hasReplicas() {
                        return true;
                    }

                    @Override
                    public void share(ReplicaEvent event) {
                        replicas.accept(event);
                    }
                })
                .warnings(warnings::add)
                .conversations(new RecentConversations(8 << 20, new SplittableRandom(3)))
                .random(new SplittableRandom(1), new SplittableRandom(2))
                .build();
        fleet = router.fleet();
    }

    static PromptEncoder encoder(Path template) {
        try {
            return PromptEncoder.load(Assets.tokenizer("smollm2"), template);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Model {@code m}, with an adapter {@code lora}. */
    static WorkerProfile profile(Mode mode) {
        return profile(
                "m", mode == Mode.TEXT ? new TokenSource.Missing() : new TokenSource.Local(REAL), mode == Mode.EVENTS);
    }

    static WorkerProfile profile(String model, TokenSource tokens, boolean events) {
        return new WorkerProfile(
                Engines.VLLM,
                List.of(model),
                model.equals("m") ? Set.of("lora") : Set.of(),
                tokens,
                BLOCK,
                1 << 20,
                events);
    }

    List<Worker> add(int count, WorkerProfile profile) {
        return Stream.generate(() -> add(WorkerId.of("10.0.0." + fleet.workers().size() + ":8000"), profile))
                .limit(count)
                .toList();
    }

    Worker add(WorkerId id, WorkerProfile profile) {
        return add(id, Role.DECODE, profile);
    }

    Worker add(WorkerId id, Role role, WorkerProfile profile) {
        Worker worker = fleet.add(id, role);
        fleet.describe(worker, profile, time.nanoTime());
        worker.reportHealth(Health.HEALTHY, time.nanoTime());
        cached.put(worker, new HashSet<>());
        return worker;
    }

    /** Lets time pass, with every worker answering its polls. */
    void pass(Duration duration) {
        time.advance(duration);
        for (Worker worker : fleet.workers()) {
            fleet.describe(worker, worker.profile(), time.nanoTime());
            worker.reportHealth(Health.HEALTHY, time.nanoTime());
        }
    }

    CompletableFuture<Decision> submit(String path, String body) {
        return router.submit(RouteRequest.of(path, ByteBuffer.wrap(body.getBytes(UTF_8))));
    }

    Decision route(String body) {
        return route(CHAT, body);
    }

    Decision route(String path, String body) {
        return Objects.requireNonNull(submit(path, body).getNow(null), "the decision is not ready");
    }

    /** Routes a chat, and plays it to its end on the chosen worker. */
    Decision serve(String body) {
        Decision decision = route(body);
        try (Placement placement = decision.placement()) {
            int[] ids = tokens(placement.address(), RequestFormat.CHAT, ByteBuffer.wrap(body.getBytes(UTF_8)));
            int hit = compute(workerOf(decision), ids);
            placement.responded(200);
            if (placement.wantsResponseWatched()) {
                placement.usage(OptionalInt.of(ids.length), OptionalInt.of(hit));
            }
        }
        return decision;
    }

    /** Caches the prompt, announces its new blocks, and returns how many tokens hit. */
    private int compute(Worker worker, int[] ids) {
        int hit = 0;
        Long parent = null;
        for (int end = BLOCK; end <= ids.length; end += BLOCK) {
            int[] block = Arrays.copyOfRange(ids, end - BLOCK, end);
            long handle = Objects.requireNonNullElse(parent, 0L) * 1_000_003 + Arrays.hashCode(block);
            if (!cached.get(worker).add(handle)) {
                hit += end < ids.length ? BLOCK : 0;
            } else if (worker.profile().eventsConnected()) {
                worker.blocks().store(StoredBlocks.onGpu(new long[] {handle}, parent, block, BLOCK));
            }
            parent = handle;
        }
        return hit;
    }

    /** Empties the engine's cache, and tells the router nothing. */
    void dropSilently(Worker worker) {
        cached.get(worker).clear();
    }

    int[] tokens(String address, RequestFormat api, ByteBuffer body) {
        try {
            ParsedRequest request =
                    ParsedRequest.parse(api, body.array(), body.arrayOffset() + body.position(), body.remaining());
            Prompt prompt =
                    engineEncoders.getOrDefault(address, REAL).encode(request, Engines.VLLM, time.now(), () -> false);
            return Arrays.copyOf(prompt.ids(), prompt.length());
        } catch (UnreadableRequestException e) {
            throw new CompletionException(e);
        }
    }

    Worker workerOf(Decision decision) {
        WorkerId id = new WorkerId(
                decision.placement().address(), decision.placement().rank());
        return fleet.workers().stream()
                .filter(worker -> worker.id().equals(id))
                .findFirst()
                .orElseThrow();
    }

    int activeRequests() {
        return fleet.workers().stream()
                .mapToInt(worker -> worker.load().activeRequests())
                .sum();
    }

    /** A system prompt, then alternating user and assistant messages. */
    static String chat(String system, String... turns) {
        List<Map<String, String>> messages = new ArrayList<>(List.of(Map.of("role", "system", "content", system)));
        for (int i = 0; i < turns.length; i++) {
            messages.add(Map.of("role", i % 2 == 0 ? "user" : "assistant", "content", turns[i]));
        }
        return "{\"model\":\"m\",\"messages\":" + JSON.valueToTree(messages) + "}";
    }

    static String with(String field, String body) {
        return body.substring(0, body.length() - 1) + "," + field + "}";
    }

    /** About this many tokens, different for each seed. */
    static String words(int seed, int count) {
        List<String> words = List.of("red", "green", "blue", "river", "stone", "light", "house", "tree");
        return new Random(seed)
                .ints(count, 0, words.size())
                .mapToObj(words::get)
                .collect(Collectors.joining(" "));
    }
}
