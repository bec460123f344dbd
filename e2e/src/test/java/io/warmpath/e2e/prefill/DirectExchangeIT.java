package io.warmpath.e2e.prefill;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Connection;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.gateway.BodyMode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(BodyMode.class)
@ExtendWith(Shared.class)
class DirectExchangeIT {
    private static final String[] KEY = {"authorization", SplitFleets.KEY};
    private static final String RANK = "x-data-parallel-rank";
    private static final String OWN_FIELDS =
            ",\"kv_transfer_params\":{\"remote_host\":\"elsewhere.test\"},\"bootstrap_host\":\"elsewhere.test\"";

    @Parameter
    BodyMode mode;

    private SplitFleets fleets;
    private SplitFleets.Fleet vllm;
    private SplitFleets.Fleet sglang;
    private Client client;

    @BeforeEach
    void join(SplitFleets shared) throws Exception {
        fleets = shared;
        vllm = shared.vllm;
        sglang = shared.sglang;
        client = shared.deployment.client(mode);
    }

    @AfterEach
    void leaveClean() throws Exception {
        try {
            fleets.deployment.assertLeftClean();
        } finally {
            fleets.reset();
        }
    }

    private static String with(String body, String fields) {
        return body.substring(0, body.length() - 1) + fields + "}";
    }

    private Connection open(String body) throws Exception {
        return client.connect()
                .write("POST %s HTTP/1.1\r\nhost: test\r\nauthorization: %s\r\ncontent-length: %d\r\n\r\n%s"
                        .formatted(Client.CHAT, SplitFleets.KEY, body.length(), body));
    }

    @Test
    void vllmsDecodeLegIsTheClientsBodyWithWhatThePrefillWorkerAnswered() throws Exception {
        String start = vllm.chat(",\"padding\":\"" + "é".repeat(100_000) + "\",\"temperature\":1.0e0");
        String body = with(start, ",\"stream\":true,\"stream_options\":{},\"max_tokens\":50,\"min_tokens\":5");

        Reply reply = client.chat(
                        with(body, OWN_FIELDS),
                        KEY[0],
                        KEY[1],
                        "x-tenant",
                        "a",
                        "x-prefiller-host-port",
                        "elsewhere.test:1")
                .ok();

        Call prefill = vllm.prefillers().next();
        Call decode = vllm.decoders().next();
        assertThat(prefill.text())
                .isEqualTo(
                        with(
                                start,
                                ",\"stream\":false,\"max_tokens\":1,\"kv_transfer_params\":{\"do_remote_decode\":true,\"do_remote_prefill\":false,"
                                        + "\"remote_engine_id\":null,\"remote_block_ids\":null,\"remote_host\":null,\"remote_port\":null},\"max_completion_tokens\":1"));
        decode.assertBodyIs(
                with(body, ",\"kv_transfer_params\":" + SplitFleets.HANDOVER).getBytes(UTF_8));
        for (String name : List.of("authorization", "x-tenant", "x-request-id")) {
            assertThat(prefill.header(name)).isNotNull().isEqualTo(decode.header(name));
        }
        assertThat(List.of(prefill, decode))
                .allMatch(leg -> leg.header(RANK) != null && leg.header("x-prefiller-host-port") == null);
        assertThat(reply.decision("prefill-worker")).isEqualTo(prefill.worker());
    }

    @Test
    void aClientWithoutTheWorkersKeyGetsNoPrefillLegAndNamesNoHost() throws Exception {
        String body = vllm.chat("");

        client.chat(with(body, OWN_FIELDS)).ok();

        vllm.decoders().next().assertBodyIs(body.getBytes(UTF_8));
        assertThat(vllm.prefillers().calls()).isEmpty();
    }

    @Test
    void whatCannotBeSplitGoesOnWholeUnlessItCouldHideAHost() throws Exception {
        for (String body : List.of(vllm.chat(",\"n\":2"), vllm.chat(",\"n\":"))) {
            client.chat(body, KEY).ok();
            vllm.decoders().next().assertBodyIs(body.getBytes(UTF_8));
        }
        String deep = vllm.chat(OWN_FIELDS + ",\"deep\":" + "[".repeat(5000) + "]".repeat(5000));

        assertThat(client.chat(deep, KEY).status()).isEqualTo(400);
        assertThat(client.post(Client.CHAT, vllm.chat(OWN_FIELDS).getBytes(UTF_16), KEY)
                        .status())
                .isIn(400);
        assertThat(vllm.prefillers().calls()).isEmpty();
        assertThat(vllm.decoders().calls()).hasSize(2);
    }

    @Test
    void afterTwoFailedPrefillsVllmDecodesAlone() throws Exception {
        AtomicInteger tries = new AtomicInteger();
        vllm.prefillers()
                .answerWith(
                        call -> call.reply(tries.getAndIncrement() == 0 ? 500 : 200, "{\"kv_transfer_params\":null}"));
        String body = vllm.chat("");

        assertThat(client.chat(body, KEY).ok().decision("prefill-worker")).isNull();

        assertThat(vllm.prefillers().calls()).hasSize(2).map(Call::worker).doesNotHaveDuplicates();
        vllm.decoders().next().assertBodyIs(body.getBytes(UTF_8));
    }

    @Test
    void aSlowPrefillIsLeftForAnotherThoughEnvoysTimerWouldHaveRunOut() throws Exception {
        vllm.prefillers().hold();
        String body = vllm.chat("").replace("\"content\":\"", "\"content\":\"" + Conversation.freshWords(30_000) + " ");
        CompletableFuture<Reply> reply = client.postAsync(Client.CHAT, body, KEY);

        Call slow = vllm.prefillers().next();
        Call second = vllm.prefillers().next();
        SplitFleets.handOver(second);

        assertThat(reply.get().ok().decision("prefill-worker")).isEqualTo(second.worker());
        assertThat(vllm.decoders().next().text()).contains(SplitFleets.HANDOVER);
        slow.awaitHangUp();
    }

    @Test
    void aClientThatLeavesDuringThePrefillCancelsIt() throws Exception {
        vllm.prefillers().hold();
        long before = fleets.legs("cancelled");
        Connection connection = open(vllm.chat(""));
        Call prefill = vllm.prefillers().next();

        connection.abort();

        prefill.awaitHangUp();
        assertThat(fleets.legs("cancelled")).isEqualTo(before + 1);
        assertThat(vllm.decoders().calls()).isEmpty();
    }

    @Test
    void sglangsLegsAreOpenTogetherInOneRoom() throws Exception {
        sglang.prefillers().hold();
        sglang.decoders().hold();
        String body = sglang.chat(",\"stream\":true");
        CompletableFuture<Reply> reply = client.postAsync(
                Client.CHAT,
                with(body, OWN_FIELDS + ",\"bootstrap_room\":7,\"disagg_prefill_dp_rank\":9"),
                KEY[0],
                KEY[1],
                "x-override-bootstrap-host",
                "elsewhere.test");

        Call prefill = sglang.prefillers().next();
        Call decode = sglang.decoders().next();
        long room = decode.json().path("bootstrap_room").longValue();
        String rank = prefill.header(RANK);
        String meeting = ",\"bootstrap_host\":\"127.0.0.1\",\"bootstrap_room\":" + room;
        assertThat(prefill.text())
                .isEqualTo(with(body, meeting + ",\"bootstrap_port\":9100,\"routed_dp_rank\":" + rank));
        assertThat(decode.text())
                .isEqualTo(with(body, meeting + ",\"disagg_prefill_dp_rank\":" + rank + ",\"bootstrap_port\":9100"));
        assertThat(room).isGreaterThan(7).matches(number -> number % 3 == Integer.parseInt(rank));
        assertThat(List.of(prefill, decode)).allMatch(leg -> leg.header("x-override-bootstrap-host") == null);
        eventually(() -> assertThat(fleets.deployment.metrics().bytesHeld()).isZero());

        prefill.reply(200, "{}");
        eventually(() -> assertThat(fleets.deployment.metrics().sum("warmpath_role_requests", "role", "prefill"))
                .isZero());
        decode.reply(200, "{\"by\":\"decode\"}");
        assertThat(reply.get().ok().text()).contains("decode");
    }

    @ParameterizedTest
    @CsvSource({"500, 503, prefill_failed", "400, 400, prefill_refused", "0, 503, prefill_failed"})
    void whenSglangsPrefillFailsTheClientIsToldAtOnce(int prefillStatus, int status, String code) throws Exception {
        sglang.prefillers().hold();
        sglang.decoders().hold();
        CompletableFuture<Reply> reply = client.postAsync(Client.CHAT, sglang.chat(""), KEY);
        Call decode = sglang.decoders().next();
        Call prefill = sglang.prefillers().next();

        if (prefillStatus > 0) {
            prefill.reply(prefillStatus, "{}");
        }

        assertThat(reply.get().status()).isEqualTo(status);
        assertThat(reply.get().json().at("/error/code").asText()).isEqualTo(code);
        assertThat(reply.get().header("retry-after")).isEqualTo(status == 503 ? "1" : null);
        decode.awaitHangUp();
        assertThat(sglang.prefillers().calls()).hasSize(1);
    }

    @Test
    void aClientThatLeavesSglangCancelsBothLegs() throws Exception {
        sglang.prefillers().hold();
        sglang.decoders().hold();
        long before = fleets.legs("cancelled");
        Connection connection = open(sglang.chat(""));
        List<Call> legs = List.of(sglang.prefillers().next(), sglang.decoders().next());

        connection.abort();

        for (Call leg : legs) {
            leg.awaitHangUp();
        }
        assertThat(fleets.legs("cancelled")).isEqualTo(before + 1);
    }

    @Test
    void anSglangPrefillWorkerThatCannotBeReachedIsReplacedBeforeTheDecodeLegLeaves() throws Exception {
        String body = sglang.chat("").replace("\"content\":\"", "\"content\":\"" + Conversation.freshWords(3000) + " ");
        sglang.decoders().answerWith(call -> {});
        CompletableFuture<Reply> first = client.postAsync(Client.CHAT, body, KEY);
        Call decode = sglang.decoders().next();
        eventually(() -> assertThat(fleets.deployment.metrics().sum("warmpath_role_requests", "role", "prefill"))
                .isZero());
        decode.reply(200, "{}");
        String holder = first.get().ok().decision("prefill-worker");

        sglang.decoders().reset();
        sglang.prefillers().stop(holder);
        try {
            assertThat(client.chat(body, KEY).ok().decision("prefill-worker"))
                    .isNotNull()
                    .isNotEqualTo(holder);
            assertThat(sglang.decoders().calls()).hasSize(1);
        } finally {
            sglang.prefillers().start(holder);
        }
    }
}
