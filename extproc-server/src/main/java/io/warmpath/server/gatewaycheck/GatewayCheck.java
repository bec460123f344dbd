package io.warmpath.server.gatewaycheck;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Doubles;
import com.google.common.util.concurrent.Uninterruptibles;
import io.warmpath.api.Reason;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.server.engine.Finding;
import io.warmpath.server.gatewaycheck.GatewayClient.Response;
import io.warmpath.server.observe.Answerer;
import io.warmpath.server.observe.ProbeReport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sends chats that ask for one token each through a gateway, and judges each link by what Warmpath reports of them. */
public final class GatewayCheck {
    private static final String SAW = "saw";
    private static final String READ = "read";
    private static final String OBEYED = "obeyed";
    private static final String LARGE_BODY = "large body";
    private static final String CLIENT_STEERING = "client steering";
    private static final String STATS = "stats";
    private static final String UNGUARDED = "unguarded paths";
    private static final String CHAT = RequestFormat.CHAT.path();
    private static final ObjectMapper JSON = new ObjectMapper();

    // Repeats stay on one worker, which no balancer that takes turns does. Different prompts defeat one that hashes.
    private static final int PROMPTS = 4;
    private static final int REPEATS = 3;
    /** Over Envoy's default buffer. */
    private static final int LARGE_MIB = 2;

    private static final int STATS_POLLS = 10;
    private static final long STATS_POLL_MILLIS = 200;

    private final GatewayClient gateway;
    private final @Nullable GatewayClient admin;

    /** The admin's client is null if Envoy's stats are not to be read. */
    public GatewayCheck(GatewayClient gateway, @Nullable GatewayClient admin) {
        this.gateway = gateway;
        this.admin = admin;
    }

    /** Without a model, it takes the first that the gateway lists. */
    public List<Finding> run(@Nullable String givenModel) {
        List<Finding> findings = new ArrayList<>();
        try {
            String model = givenModel != null ? givenModel : listedModel();
            Response first = gateway.post(CHAT, chat(model, 0), Map.of());
            ProbeReport report = first.report();
            findings.add(saw(first));
            if (report != null && first.succeeded()) {
                findings.add(read(report));
                findings.add(attempt(OBEYED, () -> obeyed(model, report)));
                findings.add(attempt(LARGE_BODY, () -> largeBody(model, report)));
                findings.add(attempt(CLIENT_STEERING, () -> clientSteering(model)));
                findings.add(attempt(STATS, () -> stats(model)));
                findings.add(attempt(UNGUARDED, () -> unguardedPaths(model)));
            } else if (report != null) {
                findings.add(
                        report.obstacle().isEmpty()
                                ? Finding.fault(
                                        "worker",
                                        "The chat got " + first.summary(),
                                        "If the engines have an API key, give it with --header.")
                                : read(report));
            }
        } catch (IOException e) {
            findings.add(Finding.fault(
                    "gateway",
                    "No chat could be sent: " + e.getMessage(),
                    "Check the URL, and any --header that the route needs."));
        }
        Stream.of(SAW, READ, OBEYED, LARGE_BODY, CLIENT_STEERING, STATS, UNGUARDED)
                .filter(link ->
                        findings.stream().noneMatch(found -> found.subject().equals(link)))
                .toList()
                .forEach(link -> findings.add(Finding.off(link, "Mend the fault above first.")));
        return findings;
    }

    private interface Link {
        Finding test() throws IOException;
    }

    private static Finding attempt(String subject, Link link) {
        try {
            return link.test();
        } catch (IOException e) {
            return Finding.fault(
                    subject,
                    "A request failed: " + e.getMessage(),
                    subject.equals(LARGE_BODY)
                            ? "The route's request_body_buffer_limit may be too small."
                            : "See the gateway's log.");
        }
    }

    private String listedModel() throws IOException {
        Response listing = gateway.get("/v1/models");
        String model = listing.succeeded() && listing.body().startsWith("{")
                ? JSON.readTree(listing.body()).at("/data/0/id").textValue()
                : null;
        if (model == null) {
            throw new IOException("/v1/models names no model, with " + listing.summary() + ", and there is no --model");
        }
        return model;
    }

    /** Long enough to fill a few blocks of a cache. */
    private static String chat(String model, int variant) {
        ObjectNode body = JSON.createObjectNode().put("model", model).put("max_tokens", 1);
        body.putArray("messages")
                .addObject()
                .put("role", "user")
                .put("content", ("This is test " + variant + " of the gateway. ").repeat(12));
        return body.toString();
    }

    private static Finding saw(Response response) {
        if (response.report() != null) {
            return Finding.ok(
                    SAW, "Warmpath saw the request" + (response.report().shadow() ? ", in shadow mode." : "."));
        }
        String cause = switch (response.status()) {
            case 401, 403 -> "The gateway wants credentials: give them with --header.";
            case 404 ->
                "No route may match: check the URL's prefix, and give the route's host name with --header 'Host: NAME'.";
            case 429 -> "A rate limit turned it away.";
            case 502, 503, 504 -> "The gateway may reach no worker.";
            default ->
                "Warmpath is down or out of the gateway's reach, or its filter is not on this route. 'warmpath attach' adds the filter.";
        };
        return Finding.fault(SAW, "The chat got " + response.summary() + " with no word from Warmpath", cause);
    }

    private static Finding read(ProbeReport report) {
        return report.obstacle().isEmpty()
                ? Finding.ok(READ, "Warmpath read the prompt.")
                : Finding.fault(
                        READ, "Warmpath did not route by the prompt: " + report.obstacle(), causeOf(report.obstacle()));
    }

    private static String causeOf(String obstacle) {
        return switch (obstacle) {
            case "unsupported_body_mode", "no_body" ->
                "The filter's request_body_mode must be BUFFERED or FULL_DUPLEX_STREAMED.";
            case "unknown_path" ->
                "The path is like no engine's, and the route does not tell Warmpath how it rewrites it.";
            case "malformed_json" ->
                "Warmpath got only a part of the body, as with BUFFERED_PARTIAL, or another filter changed it.";
            case "unknown_pool" ->
                "The route names a pool that Warmpath lacks, or none where one is needed. See attach's --pool.";
            case "unknown_model", "unlisted_model" ->
                "None of Warmpath's workers serves the model. Check --model, and that this route leads to those workers.";
            case "stale_view", "no_healthy_worker" ->
                "Warmpath reaches no healthy worker, as under a strict mesh. Run 'warmpath check --live' where it runs.";
            case "unauthenticated" -> "Give the engines' API key with --header.";
            case "too_large" -> "Raise limits.max_body_mib.";
            default -> "The manual's page on routing explains this reason.";
        };
    }

    private Finding obeyed(String model, ProbeReport first) throws IOException {
        if (first.answerer() == Answerer.UNKNOWN) {
            return Finding.fault(
                    OBEYED,
                    "The gateway does not say which worker answered"
                            + (first.shadow() ? ", so shadow mode compares nothing" : ""),
                    "The filter needs 'response_attributes: [upstream.address]', which 'warmpath attach' adds.");
        } else if (first.shadow()) {
            return Finding.off(OBEYED, "Shadow mode steers nothing.");
        } else if (first.obstacle().equals(Reason.UNKNOWN_POOL.label())) {
            return Finding.off(OBEYED, "Warmpath named no worker.");
        }
        int sent = PROMPTS * REPEATS;
        int elsewhere = 0;
        for (int i = 0; i < sent; i++) {
            elsewhere += reportOf(gateway.post(CHAT, chat(model, i / REPEATS), Map.of()))
                                    .answerer()
                            == Answerer.CHOSEN_WORKER
                    ? 0
                    : 1;
        }
        return elsewhere == 0
                ? Finding.ok(OBEYED, "All " + sent + " requests reached the worker that Warmpath named.")
                : Finding.fault(
                        OBEYED,
                        elsewhere + " of " + sent + " requests reached another worker than Warmpath named",
                        "If your route retries, the named worker may have failed: see 'warmpath explain --status'. Otherwise the workers' cluster lacks the override_host policy, the filter may not write the metadata envoy.lb, or the cluster does not hold Warmpath's workers under the same addresses. In Envoy Gateway, see whether the BackendTrafficPolicy is Accepted.");
    }

    private static ProbeReport reportOf(Response response) throws IOException {
        ProbeReport report = response.report();
        if (report == null || !response.succeeded()) {
            throw new IOException(
                    "it got " + response.summary() + (report == null ? " with no word from Warmpath" : ""));
        }
        return report;
    }

    /** The padding lies outside the prompt, so it costs the engine nothing. */
    private Finding largeBody(String model, ProbeReport small) throws IOException {
        Response response = gateway.post(
                CHAT, "{" + " ".repeat(LARGE_MIB << 20) + chat(model, 0).substring(1), Map.of());
        ProbeReport report = response.report();
        String body = "A body of " + LARGE_MIB + " MiB ";
        if (report != null && !report.obstacle().isEmpty() && !report.obstacle().equals(small.obstacle())) {
            return Finding.fault(LARGE_BODY, body + "was not read: " + report.obstacle(), causeOf(report.obstacle()));
        }
        return response.succeeded() && report != null
                ? Finding.ok(LARGE_BODY, body + "passed.")
                : Finding.fault(
                        LARGE_BODY,
                        body + "got " + response.summary()
                                + (response.succeeded() ? " with no word from Warmpath" : ""),
                        response.succeeded()
                                ? "The filter's message_timeout may be too short."
                                : "The route's request_body_buffer_limit is too small, or a filter of the gateway limits bodies.");
    }

    /** The value is no address, so that nothing that obeyed it could be sent anywhere. */
    private Finding clientSteering(String model) throws IOException {
        Response response = gateway.post(
                CHAT, chat(model, 0), Map.of("x-gateway-destination-endpoint", "-", "x-prefiller-host-port", "-"));
        ProbeReport report = response.report();
        return (report != null ? report : reportOf(response)).hadSteeringHeader()
                ? Finding.fault(
                        CLIENT_STEERING,
                        "The gateway passes on a client's steering headers, so clients can choose workers while Warmpath is down",
                        "Remove them before Warmpath's filter, as 'warmpath attach' does. In Envoy Gateway, see whether the ClientTrafficPolicy is Accepted and not Overridden.")
                : Finding.ok(CLIENT_STEERING, "The gateway removes a client's steering headers.");
    }

    /** Envoy counts a request just after its response. */
    private Finding stats(String model) throws IOException {
        if (admin == null) {
            return Finding.off(STATS, "Give --admin HOST:PORT, where Envoy serves /stats/prometheus.");
        }
        double before = countedRequests(admin);
        reportOf(gateway.post(CHAT, chat(model, 0), Map.of()));
        for (int poll = 0; poll < STATS_POLLS; poll++) {
            if (countedRequests(admin) > before) {
                return Finding.ok(STATS, "envoy_warmpath_requests counts requests.");
            }
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(STATS_POLL_MILLIS));
        }
        return Finding.fault(
                STATS,
                "envoy_warmpath_requests did not rise",
                "Attach with --envoy-version 1.37 or later. A stats matcher, such as Istio's proxyStatsMatcher, must include the prefix 'warmpath'. Envoy Gateway cannot have these stats.");
    }

    private static double countedRequests(GatewayClient admin) throws IOException {
        Response page = admin.get("/stats/prometheus?filter=warmpath");
        if (!page.succeeded()) {
            throw new IOException("/stats/prometheus got " + page.summary());
        }
        return page.body()
                .lines()
                .filter(line -> line.startsWith("envoy_warmpath_requests"))
                .mapToDouble(
                        line -> requireNonNullElse(Doubles.tryParse(line.substring(line.lastIndexOf(' ') + 1)), 0.0))
                .sum();
    }

    private Finding unguardedPaths(String model) throws IOException {
        List<String> open = new ArrayList<>();
        for (String path : List.of("/tokenize", "/invocations")) {
            Response response = gateway.withoutKey().post(path, chat(model, 0), Map.of());
            if (response.report() != null && response.status() != 401 && response.status() != 403) {
                open.add(path);
            }
        }
        return open.isEmpty()
                ? Finding.ok(UNGUARDED, "/tokenize and /invocations cannot be reached without a key, or have no route.")
                : Finding.warn(
                        UNGUARDED,
                        "Requests for " + String.join(" and ", open)
                                + " reach the workers without a key. vLLM's API key does not guard them; --close-unguarded-paths closes them.");
    }
}
