package io.warmpath.router;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EngineQuirksTest {
    private static final String TEXT = Bench.words(1, 300);

    private final Bench bench = new Bench(false);

    private static WorkerProfile profile(EngineAdapter engine, PromptEncoder encoder) {
        return new WorkerProfile(
                engine, List.of("m"), Set.of(), new TokenSource.Local(encoder), Bench.BLOCK, 1 << 20, true);
    }

    /** The second decision, made once the first request has been answered and no event can be on its way. */
    private Decision sendTwice(String path, String body) {
        try (Placement first = bench.route(path, body).placement()) {
            first.responded(200);
        }
        bench.pass(Duration.ofSeconds(5));
        return bench.route(path, body);
    }

    @Test
    void vllmsResponsesChooseTheirOwnRankSoNoHitIsPromised() {
        bench.add(new WorkerId("10.0.0.1:8000", OptionalInt.of(1)), Bench.profile(Mode.TOKENS));

        assertThat(sendTwice("/v1/completions", "{\"prompt\":\"" + TEXT + "\"}").cachedTokens())
                .isPositive();
        Decision second = sendTwice("/v1/responses", "{\"input\":\"" + TEXT + "\"}");
        assertThat(second.reason()).isEqualTo(Reason.LOAD);
        assertThat(second.cachedTokens()).isZero();
    }

    @Test
    void sglangsExtraKeyIsPredictedFromWhatWasSent() {
        Worker worker = bench.add(1, profile(Engines.SGLANG, Bench.REAL)).get(0);
        worker.blocks().store(StoredBlocks.onGpu(new long[] {1}, null, new int[Bench.BLOCK], Bench.BLOCK));
        String plain = Bench.chat(TEXT, "Hello");

        assertThat(sendTwice(Bench.CHAT, Bench.with("\"extra_key\":\"k\"", plain))
                        .cachedTokens())
                .isGreaterThan(250);
        assertThat(sendTwice(Bench.CHAT, plain).cachedTokens())
                .as("no event has confirmed it")
                .isZero();
    }

    @Test
    void aChatThatOurTemplateRefusesIsComparedAsText(@TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("t.jinja"), "{{ raise_exception('no') }}");
        bench.add(1, profile(Engines.VLLM, Bench.encoder(template)));

        Decision second = sendTwice(Bench.CHAT, Bench.chat(TEXT, "Hello"));
        assertThat(List.of(second.reason(), second.mode())).containsExactly(Reason.TEMPLATE_ERROR, Mode.TEXT);
        assertThat(second.cachedTokens()).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"'\"qwen3\"', true", "null, false"})
    void sglangKeepsEarlierThinkingOnlyWithAReasoningParser(String parser, boolean kept, @TempDir Path folder)
            throws Exception {
        Path template = Files.writeString(
                folder.resolve("t.jinja"), "{% for m in messages %}{{ m.reasoning_content or '' }}.{% endfor %}");
        byte[] page = ("{\"reasoning_parser\":" + parser + "}").getBytes(UTF_8);
        ServerInfo info = Engines.SGLANG.describe(List.of((JsonObject) JsonReader.read(page, 0, page.length)));
        bench.add(1, profile(Engines.SGLANG.configuredAs(info), Bench.encoder(template)));
        String body = """
                {"messages":[{"role":"assistant","content":[{"type":"thinking","thinking":"%s"},{"type":"text","text":"a"}]},
                {"role":"user","content":"b"}]}""".formatted(TEXT);

        assertThat(bench.route("/v1/messages", body).promptTokens() > 250).isEqualTo(kept);
    }
}
