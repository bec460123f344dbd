package io.warmpath.e2e.attach;

import static io.warmpath.e2e.harness.Client.CHAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Shared;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each link between a client and a worker is broken in turn. */
@ExtendWith(Shared.class)
class CheckGatewayIT {
    private static final String UNREPORTED = "(response_attributes|selected_host_key): .*";

    private static String attached;

    @BeforeAll
    static void attach(UsersGateway gateway) throws Exception {
        attached = gateway.attach(gateway.shape("authenticated.yaml"), gateway.warmpath);
    }

    private static Jar.Result check(Envoy envoy, String... flags) throws Exception {
        Stream<String> stats = Envoy.version().hasCustomStats()
                ? Stream.of("--admin=" + Loopback.name(envoy.adminAddress()))
                : Stream.of();
        return Jar.run(Stream.of(
                        Stream.of(
                                "check",
                                "--gateway=http://"
                                        + Loopback.name(envoy.client().address())),
                        stats,
                        Stream.of(flags))
                .flatMap(part -> part)
                .toArray(String[]::new));
    }

    private static String edited(String bootstrap, String from, String to) {
        assertThat(bootstrap).containsPattern(from);
        return bootstrap.replaceAll(from, to);
    }

    @Test
    void aSoundGatewayHasNoFaultAndOneThatWantsAKeySaysSo() throws Exception {
        try (Envoy envoy = UsersGateway.run(attached)) {
            assertThat(check(envoy, "--header=x-key: k").ok().out().lines().filter(line -> !line.startsWith("stats")))
                    .hasSize(7)
                    .allMatch(line -> line.matches("[a-z ]+  ok  .*|No faults\\."));
            assertThat(check(envoy, "--model=chat").out())
                    .contains("wants credentials")
                    .endsWith("Broken: saw.\n");
            assertThat(check(envoy, "--header=x-key: k", "--model=absent").out())
                    .contains("serves the model")
                    .endsWith("Broken: read.\n");
        }
    }

    static Stream<Arguments> breakages() {
        return Stream.of(
                Arguments.of("saw", "filter is not on this route", "(_header_mode): SEND", "$1: SKIP"),
                Arguments.of("read", "request_body_mode", "request_body_mode: BUFFERED", "request_body_mode: NONE"),
                Arguments.of("obeyed", "override_host", "key: x-gateway-destination-endpoint}", "key: elsewhere}"),
                Arguments.of("obeyed", "envoy.lb", "receiving_namespaces: .*", ""),
                Arguments.of("obeyed", "response_attributes", UNREPORTED, ""),
                Arguments.of(
                        "large body", "request_body_buffer_limit", "(request_body_buffer_limit): \\d+", "$1: 65536"),
                Arguments.of("client steering", "Remove them", "- remove: x-", "- remove: y-"),
                Arguments.of(
                        "stats",
                        "stats matcher",
                        "admin:",
                        "stats_config: {stats_matcher: {exclusion_list: {patterns: [{prefix: warmpath}]}}}\nadmin:"));
    }

    @ParameterizedTest
    @MethodSource("breakages")
    void aBrokenLinkIsNamedWithItsLikelyCause(String link, String cause, String from, String to) throws Exception {
        assumeTrue(!link.equals("stats") || Envoy.version().hasCustomStats(), "this Envoy has no stats to break");
        try (Envoy envoy = UsersGateway.run(edited(attached, from, to))) {
            Jar.Result result = check(envoy, "--header=x-key: k", "--model=chat");
            assertThat(result.status()).as(result.out()).isEqualTo(1);
            assertThat(result.out())
                    .containsPattern("(?m)^" + link + " +FAULT .*" + cause)
                    .endsWith("Broken: " + link
                            + (cause.equals("envoy.lb") && Envoy.version().hasCustomStats() ? ", stats" : "") + ".\n");
        }
    }

    @Test
    void inShadowModeObedienceIsNotTestedAndOpenPathsAreWarnedOf(UsersGateway gateway) throws Exception {
        try (Deployment shadow = gateway.start(setup -> setup.routing("shadow: true"));
                Envoy envoy = UsersGateway.run(gateway.attach(gateway.shape("everything.yaml"), shadow))) {
            assertThat(check(envoy).ok().out())
                    .containsPattern("obeyed +not tested")
                    .containsPattern("unguarded paths +warn");
            shadow.server().close();
            assertThat(check(envoy).out()).contains("Warmpath is down").endsWith("Broken: saw.\n");
        }
    }

    @Test
    void whileServingWarmpathWarnsOfWhatNoRequestWouldShow(UsersGateway gateway) throws Exception {
        try (Deployment warmpath = gateway.start(setup -> setup)) {
            String sound = gateway.attach(gateway.shape("everything.yaml"), warmpath);
            send(sound, CHAT);
            assertThat(warmpath.server().log()).doesNotContain("not obeyed", "does not say", "paths whose");

            send(edited(sound, "receiving_namespaces: .*", ""), CHAT);
            assertThat(warmpath.server().log()).contains("Warmpath is not obeyed");
            assertThat(warmpath.metrics().sum("warmpath_served_elsewhere_total"))
                    .isPositive();

            send(edited(sound, UNREPORTED, ""), CHAT);
            assertThat(warmpath.server().log()).contains("does not say which worker answered");
            assertThat(warmpath.metrics().sum("warmpath_served_by_unknown_total"))
                    .isEqualTo(40);

            send(sound, "/ask?key=secret");
            assertThat(warmpath.server().log()).contains("such as /ask.").doesNotContain("secret");
        }
    }

    private static void send(String bootstrap, String path) throws Exception {
        try (Envoy envoy = UsersGateway.run(bootstrap)) {
            String body = new Conversation().body();
            for (int i = 0; i < 40; i++) {
                envoy.client().post(path, body).ok();
            }
        }
    }
}
