package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Gateways;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.util.Base64;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Tenants from Envoy's own JWT filter, on one worker that keeps a real cache. */
@ParameterizedClass
@EnumSource(BodyMode.class)
@ExtendWith(Shared.class)
class TenantsIT {
    private static final byte[] SIGNING_KEY = "a key that signs the tests' tokens".getBytes(UTF_8);
    private static final String FORGED = "x-llm-d-inference-fairness-id";

    private static final String JWT_FILTER = """
            name: envoy.filters.http.jwt_authn
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
              providers:
                tests:
                  local_jwks: {inline_string: '{"keys":[{"kty":"oct","alg":"HS256","k":"%s"}]}'}
                  payload_in_metadata: payload
              rules:
              - {match: {prefix: /}, requires: {requires_any: {requirements: [{provider_name: tests}, {allow_missing: {}}]}}}
            """.formatted(encoded(SIGNING_KEY));

    static final class Stack implements Shared.Fixture {
        final SimulatedWorkers workers = new SimulatedWorkers(Workers.MODEL, 1, null);
        final Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries("") + """
                tenants: {metadata: ['envoy.filters.http.jwt_authn:payload:sub'], trust_headers: [model_rewrite], salt: true}
                """)
                .variable("WARMPATH_SECRET", "sixteen characters or more")
                .editBootstrap(yaml -> Gateways.withFirstFilter(yaml, JWT_FILTER))
                .start();

        Stack() throws Exception {
            deployment.awaitUsable(workers.names());
        }

        @Override
        public void close() {
            deployment.close();
            workers.close();
        }
    }

    @Parameter
    BodyMode mode;

    private Deployment deployment;
    private Client client;

    @BeforeEach
    void join(Stack stack) throws Exception {
        deployment = stack.deployment;
        client = deployment.client(mode);
    }

    @AfterEach
    void leaveClean() throws Exception {
        deployment.assertLeftClean();
    }

    private static String encoded(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private Reply as(String tenant, String body, String... headers) throws Exception {
        String signed = encoded("{\"alg\":\"HS256\"}".getBytes(UTF_8)) + "."
                + encoded(("{\"sub\":\"" + tenant + "\"}").getBytes(UTF_8));
        String token = signed + "."
                + encoded(Hashing.hmacSha256(SIGNING_KEY)
                        .hashString(signed, UTF_8)
                        .asBytes());
        return client.chat(
                        body,
                        Stream.concat(Stream.of("authorization", "Bearer " + token), Stream.of(headers))
                                .toArray(String[]::new))
                .ok();
    }

    @Test
    void twoTenantsWithOnePromptGetNoHitsFromEachOther() throws Exception {
        String body = new Conversation().body();
        as("north", body);

        Reply other = as("south", body);
        assertThat(other.engineCachedTokens()).isZero();
        assertThat(other.predictedCachedTokens()).isZero();
        Reply again = as("north", body);
        assertThat(again.engineCachedTokens()).isGreaterThan(280).isEqualTo(again.predictedCachedTokens());
    }

    @Test
    void aForgedTenantOrSaltChangesNothing() throws Exception {
        Conversation chat = new Conversation();
        as("north", chat.body());

        assertThat(as("south", chat.body(), FORGED, "north").engineCachedTokens())
                .isZero();
        assertThat(client.chat(chat.body(), FORGED, "north").ok().engineCachedTokens())
                .isZero();
        assertThat(as("west", chat.request().put("cache_salt", "north").toString())
                        .engineCachedTokens())
                .isZero();
        assertThat(as("north", chat.body(), FORGED, "east").engineCachedTokens())
                .isGreaterThan(280);
    }

    @Test
    void aTrustedHeaderRewritesTheModel() throws Exception {
        String body = new Conversation("an-alias").body();

        assertThat(client.chat(body).status()).isEqualTo(404);
        assertThat(as("north", body, "x-gateway-model-name-rewrite", Workers.MODEL)
                        .decision("worker"))
                .isNotNull();
    }

    @Test
    void aBodyThatCannotBeSaltedIsCounted() throws Exception {
        long before = deployment.metrics().sum("warmpath_unsalted_requests_total");

        assertThat(client.chat("{\"model\":").status()).isEqualTo(400);

        assertThat(deployment.metrics().sum("warmpath_unsalted_requests_total")).isEqualTo(before + 1);
    }
}
