package io.warmpath.server.extproc;

import static io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode.BUFFERED;
import static io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode.FULL_DUPLEX_STREAMED;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.Status;
import io.prometheus.client.CollectorRegistry;
import io.warmpath.api.WorkerSpec;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import io.warmpath.server.config.ConfigReader;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.RoutedPool;
import io.warmpath.server.security.Secret;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The ext_proc state machine, message by message, over a real router whose executor the test runs by hand. */
@ParameterizedClass
@EnumSource(names = {"BUFFERED", "FULL_DUPLEX_STREAMED"})
class ProcessorStreamTest {
    private static final EngineClient ENGINES = new EngineClient(Map.of(), null);
    private static final String WORKER = "10.0.0.1:8000";
    private static final String PATH = "/v1/completions";
    private static final String BODY = "{\"model\":\"m\",\"stream\":true,\"prompt\":\"Hello\"}";
    private static final int MAX_BODY_BYTES = 1 << 20;

    @Parameter
    BodySendMode mode;

    private final Queue<Runnable> routerWork = new ArrayDeque<>();
    private final ManualTime time = new ManualTime();
    private final CollectorRegistry metrics = new CollectorRegistry();
    private ByteBudget budget = new ByteBudget(64 << 20);
    private DefaultRouter router;
    private ProcessorContext context;

    /** Timers run only when the test says so. */
    private static final class ManualTime implements TimeSource {
        final Map<Runnable, Long> timers = new LinkedHashMap<>();
        long now;

        void pass(Duration duration) {
            now += duration.toNanos();
            List.copyOf(timers.keySet()).stream()
                    .filter(task -> timers.getOrDefault(task, Long.MAX_VALUE) <= now)
                    .forEach(task -> {
                        timers.remove(task);
                        task.run();
                    });
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public ZonedDateTime now() {
            return Instant.EPOCH.atZone(ZoneOffset.UTC);
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            timers.put(task, now + delayNanos);
            return () -> timers.remove(task);
        }
    }

    @BeforeEach
    void start() {
        configure("");
    }

    private void configure(String yaml) {
        ServerConfig config = ConfigReader.read("workers: ['" + WORKER + "']\n" + yaml, "warmpath.yaml");
        metrics.clear();
        router = new RouterBuilder()
                .settings(config.routing())
                .time(time)
                .executor(routerWork::add)
                .build();
        router.addWorker(WorkerSpec.of(WORKER, "m"));
        context = new ProcessorContext(
                () -> config,
                pool -> new OnePool(
                        router,
                        Map.of("m", JsonNodeFactory.instance.objectNode().put("id", "m")),
                        true),
                new Secret(Map.of("WARMPATH_SECRET", "a secret that is long enough")),
                ENGINES,
                budget,
                new BodyGate(time, 64 << 20),
                routerWork::add,
                MAX_BODY_BYTES,
                new Observer(() -> config, metrics),
                null);
    }

    private record OnePool(DefaultRouter router, Map<String, JsonNode> modelCards, boolean allowsAnyOrigin)
            implements RoutedPool {}

    private void allowOneRequestAtATime() {
        PolicyClass.Thresholds busy =
                new PolicyClass.Thresholds(PolicyClass.Thresholds.UNSET, PolicyClass.Thresholds.UNSET, 0);
        PolicyClass only = new PolicyClass("c", 1000, PolicyClass.Order.FCFS, busy, PolicyClass.Limits.NONE, null);
        ClassProfile profile =
                new ClassProfile(List.of(only), Map.of("c", new TreeMap<>(Map.of(0L, only))), "c", false);
        router.reconfigure(RoutingSettings.of(
                PolicyName.WARMPATH, new AdmissionSettings(profile, Map.of(), 8192, Duration.ofSeconds(60), 1 << 20)));
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(budget.held()).as("bytes held").isZero();
        assertThat(activeRequests()).as("reservations").isZero();
        assertThat(router.hasQueuedRequests()).as("queued requests").isFalse();
    }

    private int activeRequests() {
        return router.fleet().workers().get(0).load().activeRequests();
    }

    private FakeEnvoy open(String... moreHeaders) {
        return new FakeEnvoy(context, mode)
                .requestHeaders(
                        false,
                        Stream.concat(Stream.of(":path", PATH), Stream.of(moreHeaders))
                                .toArray(String[]::new));
    }

    /** In duplex the body comes in two chunks. The router has not run yet. */
    private FakeEnvoy post(String body) {
        int cut = mode == BUFFERED ? 0 : body.length() / 2;
        FakeEnvoy envoy = open();
        return (cut == 0 ? envoy : envoy.requestBody(body.substring(0, cut), false))
                .requestBody(body.substring(cut), true);
    }

    private FakeEnvoy routed(FakeEnvoy envoy) {
        while (!routerWork.isEmpty()) {
            routerWork.remove().run();
        }
        return envoy;
    }

    private static String destination(FakeEnvoy envoy) {
        return envoy.requestHeader("x-gateway-destination-endpoint");
    }

    @Test
    void steersOnceTheBodyIsReadAndHoldsTheWorkerUntilTheResponseEnds() {
        FakeEnvoy envoy = post(BODY);
        assertThat(envoy.replies).hasSize(mode == BUFFERED ? 1 : 0);
        assertThat(budget.held()).isPositive();

        routed(envoy);
        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.forwardedBody(BODY)).isEqualTo(BODY);
        assertThat(envoy.replies).map(ProcessingResponse::hasRequestHeaders).containsExactly(true, false);
        assertThat(budget.held()).isZero();

        envoy.responseHeaders(200).responseBody("data: one\n\n", false);
        assertThat(activeRequests()).isEqualTo(1);
        envoy.responseBody("data: two\n\n", true);
        assertThat(envoy.echoed(ProcessingResponse::getResponseBody))
                .isEqualTo(mode == BUFFERED ? "" : "data: one\n\ndata: two\n\n");
    }

    @Test
    void aClientsSteeringHeadersAreRemoved() {
        FakeEnvoy envoy = routed(post(BODY));

        assertThat(envoy.replies
                        .get(0)
                        .getRequestHeaders()
                        .getResponse()
                        .getHeaderMutation()
                        .getRemoveHeadersList())
                .contains("x-gateway-destination-endpoint", "x-prefiller-host-port", "x-data-parallel-rank");
        envoy.stream.onCancel();
    }

    @Test
    void aRequestWithoutABodyIsSteeredAtItsHeaders() {
        FakeEnvoy envoy = new FakeEnvoy(context, mode).requestHeaders(true, ":path", "/version");

        assertThat(envoy.replies).hasSize(1);
        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.reason()).isEqualTo("no_body");
        envoy.stream.onComplete();
    }

    @Test
    void aBodyThatIsNotJsonIsForwardedAsItCame() {
        FakeEnvoy envoy = routed(post("not json, caf\u00e9"));

        assertThat(envoy.reason()).isEqualTo("malformed_json");
        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.forwardedBody("not json, caf\u00e9")).isEqualTo("not json, caf\u00e9");
        envoy.stream.onCancel();
    }

    @Test
    void anUnknownModelIsAnsweredHereAndLaterMessagesAreNot() {
        FakeEnvoy envoy = routed(post(BODY.replace("\"m\"", "\"other\"")));
        int replies = envoy.replies.size();

        envoy.responseHeaders(404);

        assertThat(envoy.localStatus()).isEqualTo(404);
        assertThat(envoy.replies).hasSize(replies);
    }

    @Test
    void aBodyOverTheLimitIsRefusedWhetherOrNotItWasAnnounced() {
        assertThat(open("content-length", Integer.toString(MAX_BODY_BYTES + 1)).localStatus())
                .isEqualTo(413);
        assertThat(post("x".repeat(MAX_BODY_BYTES + 1)).localStatus()).isEqualTo(413);
    }

    @Test
    void theModelsAreListedHere() {
        FakeEnvoy envoy = new FakeEnvoy(context, mode).requestHeaders(true, ":path", "/v1/models", ":method", "GET");

        assertThat(envoy.lastReply().getImmediateResponse().getBody().toStringUtf8())
                .isEqualTo("{\"object\":\"list\",\"data\":[{\"id\":\"m\"}]}");
    }

    @Test
    void overBudgetTheBodyPassesUnread() {
        budget = new ByteBudget(100);
        configure("");

        FakeEnvoy envoy = open("content-length", Integer.toString(BODY.length()));

        assertThat(envoy.reason()).isEqualTo("over_budget");
        assertThat(destination(envoy)).isEqualTo(WORKER);
        if (mode == BUFFERED) {
            assertThat(envoy.lastReply().hasModeOverride()).isTrue();
            assertThat(envoy.lastReply().getModeOverride().getRequestBodyMode()).isEqualTo(BodySendMode.NONE);
        } else {
            assertThat(envoy.requestBody(BODY, true).forwardedBody(BODY)).isEqualTo(BODY);
        }
        envoy.stream.onCancel();
    }

    @Test
    void trailersAreAnsweredAfterTheBody() {
        FakeEnvoy envoy = routed(open().requestBody(BODY, false).requestTrailers());

        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.forwardedBody(BODY)).isEqualTo(BODY);
        assertThat(envoy.lastReply().hasRequestTrailers()).isTrue();
        envoy.stream.onCancel();
    }

    @Test
    void theSaltIsSplicedIntoTheForwardedBody() {
        configure("tenants: {salt: true}");

        FakeEnvoy envoy = routed(post(BODY));

        assertThat(envoy.forwardedBody(BODY)).startsWith(BODY.substring(0, BODY.length() - 1) + ",\"cache_salt\":\"");
        assertThat(metrics.getSampleValue("warmpath_unsalted_requests_total")).isZero();
        envoy.stream.onCancel();
    }

    @Test
    void sglangsGenerateGetsItsRankInTheBody() {
        router.fleet().workers().get(0).setDraining(true);
        router.addWorker(
                WorkerSpec.of("10.0.0.2:8000", "m").withEngine("sglang").withRank(3));
        String body = "{\"routed_dp_rank\": 0, \"text\": \"Hello\"}";

        FakeEnvoy envoy = routed(new FakeEnvoy(context, mode)
                .requestHeaders(false, ":path", "/generate")
                .requestBody(body, true));

        assertThat(envoy.forwardedBody(body)).isEqualTo(body.replace('0', '3'));
        envoy.stream.onCancel();
    }

    @Test
    void atTheDeadlineTheRequestIsSteeredOnceByLoad() {
        FakeEnvoy envoy = post(BODY);

        time.pass(Duration.ofSeconds(1));
        int replies = envoy.replies.size();
        routed(envoy);

        assertThat(envoy.reason()).isEqualTo("deadline");
        assertThat(envoy.forwardedBody(BODY)).isEqualTo(BODY);
        assertThat(envoy.replies).hasSize(replies);
        assertThat(activeRequests()).isEqualTo(1);
        envoy.stream.onCancel();
    }

    @Test
    void aCancellationWhileRoutingSendsAndReservesNothing() {
        FakeEnvoy envoy = post(BODY);

        envoy.stream.onCancel();
        routed(envoy);

        assertThat(destination(envoy)).isNull();
        assertThat(time.timers).isEmpty();
    }

    @Test
    void aQueuedRequestExtendsEnvoysTimerWhereThereIsOneAndGoesWhenTheWorkerIsFree() {
        allowOneRequestAtATime();
        String body = BODY.replace("Hello", "word ".repeat(100));
        FakeEnvoy first = routed(post(body));
        FakeEnvoy second = routed(post(body));
        FakeEnvoy third = routed(post(body));

        assertThat(destination(second)).isNull();
        assertThat(second.replies)
                .filteredOn(ProcessingResponse::hasOverrideMessageTimeout)
                .map(reply -> reply.getOverrideMessageTimeout().getSeconds())
                .isEqualTo(mode == BUFFERED ? List.of(70L) : List.of());
        assertThat(budget.held()).isEqualTo(mode == BUFFERED ? 0 : 2L * body.length());

        third.stream.onCancel();
        first.stream.onCancel();
        time.pass(Duration.ZERO);

        assertThat(destination(second)).isEqualTo(WORKER);
        assertThat(second.forwardedBody(body)).isEqualTo(body);
        assertThat(destination(third)).isNull();
        second.stream.onCancel();
    }

    @Test
    void nothingIsReadWhileRepliesCannotBeWritten() {
        FakeEnvoy envoy = post(BODY);
        envoy.setWritable(false);

        routed(envoy).responseHeaders(200);
        assertThat(destination(envoy)).isNull();
        assertThat(envoy.undelivered()).isEqualTo(1);
        assertThat(budget.held()).isEqualTo(BODY.length());

        envoy.setWritable(true);
        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.lastReply().hasResponseHeaders()).isTrue();
        envoy.stream.onCancel();
    }

    @Test
    void anErrorStatusFreesTheWorkerAtOnce() {
        routed(post(BODY)).responseHeaders(500);

        assertThat(activeRequests()).isZero();
    }

    @Test
    void aHalfCloseEndsTheStreamAfterItsReplies() {
        FakeEnvoy envoy = post(BODY);

        envoy.stream.onHalfClose();
        assertThat(envoy.closedWith).isNull();
        routed(envoy);

        assertThat(destination(envoy)).isEqualTo(WORKER);
        assertThat(envoy.closedWith).isEqualTo(Status.OK);
    }

    @Test
    void whileDrainingOnlyAStreamThatEnvoyCanFinishAloneIsLeft() {
        FakeEnvoy envoy = post(BODY);
        envoy.stream.leaveIfUnneeded();
        assertThat(envoy.closedWith).isNull();

        routed(envoy).stream.leaveIfUnneeded();

        assertThat(envoy.closedWith).isEqualTo(mode == FULL_DUPLEX_STREAMED ? null : Status.OK);
        envoy.stream.onCancel();
    }

    @Test
    void aRequestThatEnvoyStopsWaitingForIsCounted() {
        post(BODY).stream.onCancel();
        open().stream.onHalfClose();

        assertThat(metrics.getSampleValue(
                        "warmpath_requests_total",
                        new String[] {"model", "mode", "reason"},
                        new String[] {"", "none", "undecided"}))
                .isEqualTo(2);
    }

    @Test
    void anotherFiltersRefusalIsNotCountedAsARequest() {
        new FakeEnvoy(context, mode).responseHeaders(403).stream.onHalfClose();
        assertThat(metrics.getSampleValue(
                        "warmpath_requests_total",
                        new String[] {"model", "mode", "reason"},
                        new String[] {"", "none", "undecided"}))
                .isIn(null, 0.0);
    }

    @Test
    void aGatewayThatAnnouncesNothingGetsOneAddressAndItsBodyBack() {
        router.addWorker(WorkerSpec.of("10.0.0.2:8000", "m"));
        FakeEnvoy gateway = routed(new FakeEnvoy(context, FULL_DUPLEX_STREAMED)
                .unannounced()
                .requestHeaders(false, ":path", PATH)
                .requestBody(BODY, true));
        assertThat(gateway.replies).map(ProcessingResponse::hasRequestHeaders).containsExactly(true, false);
        assertThat(destination(gateway)).matches("10.0.0.[12]:8000");
        assertThat(gateway.forwardedBody(BODY)).isEqualTo(BODY);
        gateway.responseHeaders(200).responseBody("{}", true);
        assertThat(gateway.echoed(ProcessingResponse::getResponseBody)).isEqualTo("{}");
    }
}
