package io.warmpath.e2e.attach;

import static io.warmpath.e2e.harness.Client.CHAT;
import static io.warmpath.e2e.harness.Eventually.eventually;
import static io.warmpath.e2e.harness.Steering.assertSteers;
import static io.warmpath.e2e.harness.Workers.MODEL;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.SteeringHeaders;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same requests go through a user's Envoy before and after {@code attach}. Only their placement may differ. */
@ExtendWith(Shared.class)
class AttachIT {
    private static final String[] KEY = {"x-key", "k"};

    /** Those that tell of the placement, or that differ for every request or Envoy. */
    private static final Pattern UNCOMPARED = Pattern.compile(
            "x-warmpath-.*|x-simulated-worker|x-gateway-destination-endpoint|x-request-id|date|host|connection|content-length|x-envoy-upstream-service-time|x-fail-once|x-envoy-expected-rq-timeout-ms");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "everything.yaml",
                "authenticated.yaml",
                "rate-limited.yaml",
                "prefixed.yaml",
                "weighted.yaml",
                "sticky.yaml",
                "anchored.yaml",
                "camel-case.json"
            })
    void onlyPlacementChanges(String shape, UsersGateway gateway) throws Exception {
        String original = gateway.shape(shape);
        String attached = gateway.attach(original, gateway.warmpath);
        assertThat(gateway.attach(attached, gateway.warmpath, "--remove")).isEqualTo(original);

        try (Envoy before = UsersGateway.run(original);
                Envoy after = UsersGateway.run(attached)) {
            String body = new Conversation().body();
            Map<String, String> expected = observe(before.client(), body, gateway);
            assertThat(expected.get("chat")).startsWith("200 from a worker");
            assertThat(observe(after.client(), body, gateway)).containsExactlyEntriesOf(expected);
            assertSteers(after.client(), CHAT, MODEL, KEY);
            after.assertDidNotFailOpen();
            assertThat(after.log()).doesNotContain("[error]", "eprecated field");
        }
    }

    private static Map<String, String> observe(Client client, String body, UsersGateway gateway) throws Exception {
        String large = "{" + " ".repeat(3 << 20) + body.substring(1);
        Map<String, Callable<Reply>> requests = new LinkedHashMap<>();
        requests.put("chat", () -> client.chat(body, KEY));
        requests.put("no key", () -> client.chat(body));
        requests.put("large", () -> client.chat(large, KEY));
        requests.put("not JSON", () -> client.chat("{\"mod", KEY));
        requests.put("query", () -> client.post(CHAT + "?a=%20b", body, KEY));
        requests.put("prefix", () -> client.post("/team" + CHAT, body, KEY));
        requests.put("rewritten", () -> client.post("/ask", body, KEY));
        requests.put(
                "retried",
                () -> client.chat(
                        body, "x-key", "k", "x-fail-once", client.address().toString()));
        requests.put("slow", () -> client.chat(body, "x-key", "k", "x-delay-ms", "2500"));
        requests.put("browser", () -> client.chat(body, "x-key", "k", "origin", "https://app.test"));
        requests.put("health", () -> client.get("/health"));
        requests.put("redirect", () -> client.get("/old", "host", "any.test"));
        requests.put("other host", () -> client.chat(body, "x-key", "k", "host", "site.test"));
        requests.put("website", () -> client.post("/index.html", "{}"));
        IntStream.range(0, 3)
                .forEach(i -> requests.put("limited " + i, () -> client.chat(body, "x-key", "k", "x-limited", "1")));

        Map<String, String> seen = new LinkedHashMap<>();
        for (Map.Entry<String, Callable<Reply>> request : requests.entrySet()) {
            seen.put(request.getKey(), describe(request.getValue().call(), gateway));
        }
        seen.put(
                "compressed",
                client.chat(body, "x-key", "k", "accept-encoding", "gzip").header("content-encoding"));
        try (Connection socket = client.connect()) {
            socket.write(
                    "GET /v1/realtime?model=chat HTTP/1.1\r\nhost: any\r\nx-key: k\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n");
            seen.put("websocket", Integer.toString(socket.status()));
            if (socket.status() == 101) {
                socket.write("a frame").awaitText("a frame");
            }
        }
        return seen;
    }

    private static String describe(Reply reply, UsersGateway gateway) throws IOException {
        String source = reply.worker() == null
                ? "Envoy"
                : reply.worker().equals(gateway.web.name()) ? "the website" : "a worker";
        String text = reply.text();
        if (text.contains("\"headers\":")) {
            ObjectNode echo = (ObjectNode) reply.json();
            echo.withObject("/headers")
                    .properties()
                    .removeIf(header -> UNCOMPARED.matcher(header.getKey()).matches());
            text = echo.without("id").toString();
        }
        List<String> headers = reply.headerNames().stream()
                .filter(UNCOMPARED.asMatchPredicate().negate())
                .sorted()
                .map(name -> name + "=" + reply.header(name))
                .toList();
        return reply.status() + " from " + source + " " + headers + " " + text;
    }

    @Test
    void authenticationRunsBeforeWarmpath(UsersGateway gateway) throws Exception {
        try (Envoy envoy = UsersGateway.run(gateway.attach(gateway.shape("authenticated.yaml"), gateway.warmpath))) {
            envoy.client().post("/index.html", "{}").ok();
            assertThat(envoy.processorCalls()).isZero();
            long before = gateway.warmpath.metrics().sumOrZero("warmpath_requests_total");
            assertThat(envoy.client().chat(new Conversation().body()).status()).isEqualTo(403);
            envoy.client().chat(new Conversation().body(), KEY).ok();
            gateway.warmpath.server().awaitIdle();
            assertThat(gateway.warmpath.metrics().sum("warmpath_requests_total"))
                    .isEqualTo(before + 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sticky.yaml", "anchored.yaml"})
    void theUsersBalancerPlacesRequestsInShadowModeAndWithoutWarmpath(String shape, UsersGateway gateway)
            throws Exception {
        String original = gateway.shape(shape);
        try (Deployment shadow = gateway.start(setup -> setup.routing("shadow: true"));
                Envoy before = UsersGateway.run(original);
                Envoy after = UsersGateway.run(gateway.attach(original, shadow))) {
            List<String> homes = homesOfUsers(before, gateway);
            assertThat(Set.copyOf(homes)).hasSizeGreaterThan(1);
            assertThat(homesOfUsers(after, gateway)).isEqualTo(homes);
            eventually(() -> assertThat(shadow.metrics().sum("warmpath_shadow_prompt_tokens_total"))
                    .isGreaterThan(20 * 300));
            shadow.server().close();
            assertThat(homesOfUsers(after, gateway)).isEqualTo(homes);
        }
    }

    private static List<String> homesOfUsers(Envoy envoy, UsersGateway gateway) throws Exception {
        List<String> homes = new ArrayList<>();
        for (int user = 0; user < 20; user++) {
            homes.add(envoy.client()
                    .chat(
                            new Conversation().body(),
                            "x-user",
                            "user " + user,
                            SteeringHeaders.DESTINATION,
                            gateway.workers.get(0).name())
                    .ok()
                    .worker());
        }
        return homes;
    }

    @ParameterizedTest
    @ValueSource(strings = {"buffered", "duplex"})
    void rewrittenPathsKeepTheirAffinityAndUnguardedOnesCanBeClosed(String mode, UsersGateway gateway)
            throws Exception {
        try (Envoy envoy = UsersGateway.run(gateway.attach(
                gateway.shape("prefixed.yaml"), gateway.warmpath, "--close-unguarded-paths", "--body-mode=" + mode))) {
            Client client = envoy.client();
            assertSteers(client, "/team" + CHAT, MODEL);
            assertSteers(client, "/ask", MODEL);
            for (String path : List.of(
                    "/team/invocations",
                    "/team/tokenize",
                    "/team/sleep",
                    "/team/v1/../invocations",
                    "/team/v1/%2e%2e/invocations")) {
                assertThat(client.post(path, "{}").status()).as(path).isEqualTo(403);
            }
            client.get("/team/health").ok();
        }
    }
}
