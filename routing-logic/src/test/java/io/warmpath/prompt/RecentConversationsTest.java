package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.JSON;
import static io.warmpath.prompt.Requests.NOW;
import static io.warmpath.prompt.Requests.ids;
import static io.warmpath.prompt.Requests.model;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.index.BlockHasher;
import io.warmpath.prompt.render.RequestFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A request that builds on an earlier turn must come out as it would alone. */
class RecentConversationsTest {
    private static final List<String> WORDS = List.of(
            " the",
            " loaf",
            "\n",
            "  ",
            "é",
            "中文",
            "😀",
            "\"",
            "\\",
            "<|im_end|>",
            "<|im_",
            "<think>",
            "</think>",
            "</s>",
            "42");

    private static final BlockHasher KEYS = new BlockHasher(new Random(3));

    private final Random random = new Random(1);
    private final RecentConversations recent = new RecentConversations(1 << 20, new Random(2));

    @ParameterizedTest
    @CsvSource({"qwen3,VLLM", "smollm2,SGLANG", "llama3_1,VLLM", "gemma3,SGLANG", "deepseek_v3,VLLM"})
    void conversationsThatGrowAndAreEditedGiveTheSameTokens(String model, String engineName) throws Exception {
        EngineAdapter engine = Engines.parse(engineName);
        List<List<Object>> chats = List.of(opening(), opening(), opening());
        int readable = 0;
        for (int turn = 0; turn < 200; turn++) {
            List<Object> chat = chats.get(random.nextInt(chats.size()));
            change(chat);
            byte[] body = body(chat);
            String alone = outcome(model(model), engine, body, RecentConversations.none());

            assertThat(outcome(model(model), engine, body, recent))
                    .as("turn " + turn)
                    .isEqualTo(alone);
            assertThat(recent.bytesHeld()).isLessThanOrEqualTo(1 << 20);
            readable += alone.startsWith("[") ? 1 : 0;
        }
        assertThat(readable).isGreaterThan(100);
        assertThat(recent.bytesHeld()).isGreaterThan(10_000);
    }

    @Test
    void aLaterTurnSharesItsMessagesAndTokenizesOnlyItsEnd() throws Exception {
        List<Object> chat = opening();
        while (chat.size() < 60) {
            addTurn(chat);
        }
        List<Object> firstMessages = new ArrayList<>();
        List<Integer> segments = new ArrayList<>();
        for (int turn = 0; turn < 3; turn++) {
            addTurn(chat);
            ParsedRequest request = parse(Map.of("messages", chat));
            AtomicInteger looksAtClock = new AtomicInteger();
            model("smollm2").encode(request, Engines.VLLM, NOW, () -> looksAtClock.incrementAndGet() < 0);
            request.release();
            firstMessages.add(request.body().list("messages").get(0));
            segments.add(looksAtClock.get());
        }

        assertThat(firstMessages.get(2)).isSameAs(firstMessages.get(1));
        assertThat(segments.get(2)).isLessThan(segments.get(0) / 5);
    }

    @Test
    void requestsThatStandAloneLeaveNoTextBehind() throws Exception {
        for (int i = 0; i < 10; i++) {
            outcome(model("smollm2"), Engines.VLLM, body(opening()), recent);
        }

        assertThat(recent.bytesHeld()).isBetween(1L, 2000L);
    }

    @Test
    void idsStayUntilTheirRequestIsReleased() throws Exception {
        List<Object> chat = opening();
        outcome(model("smollm2"), Engines.VLLM, body(chat), recent);
        ParsedRequest request = parse(Map.of("messages", chat));
        Prompt held = model("smollm2").encode(request, Engines.VLLM, NOW, () -> false);
        int[] before = ids(held);

        model("smollm2").encode(request, Engines.SGLANG, NOW, () -> true);
        chat.set(0, Map.of("role", "user", "content", ((Map<?, ?>) chat.get(0)).get("content") + "?"));
        outcome(model("smollm2"), Engines.VLLM, body(chat), recent);

        assertThat(ids(held)).isEqualTo(before);
    }

    @Test
    void aTurnAfterOneThatRanOutOfTimeIsWhole() throws Exception {
        List<Object> chat = opening();
        for (int allowed = 0; allowed < 12; allowed++) {
            addTurn(chat);
            ParsedRequest hurried = parse(Map.of("messages", chat));
            AtomicInteger left = new AtomicInteger(allowed);
            model("qwen3").encode(hurried, Engines.VLLM, NOW, () -> left.getAndDecrement() <= 0);
            hurried.release();
            byte[] body = body(chat);

            assertThat(outcome(model("qwen3"), Engines.VLLM, body, recent))
                    .isEqualTo(outcome(model("qwen3"), Engines.VLLM, body, RecentConversations.none()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"]}", " ]}", ",]}", "", ",", "{}]}", ",7,{}]}", "],\"messages\":[]}"})
    void whatFollowsTheKnownMessagesIsJudgedAsUsual(String end) throws Exception {
        String start = "{\"messages\":[" + JSON.writeValueAsString(opening().get(0));
        for (int turn = 0; turn < 2; turn++) {
            outcome(model("smollm2"), Engines.VLLM, (start + "]}").getBytes(UTF_8), recent);
        }
        byte[] body = (start + end).getBytes(UTF_8);

        assertThat(outcome(model("smollm2"), Engines.VLLM, body, recent))
                .isEqualTo(outcome(model("smollm2"), Engines.VLLM, body, RecentConversations.none()));
    }

    private ParsedRequest parse(Object request) throws Exception {
        byte[] body = JSON.writeValueAsBytes(request);
        return ParsedRequest.parse(RequestFormat.CHAT, body, 0, body.length, recent);
    }

    private static String outcome(
            PromptEncoder encoder, EngineAdapter engine, byte[] body, RecentConversations recent) {
        try {
            ParsedRequest request = ParsedRequest.parse(RequestFormat.CHAT, body, 0, body.length, recent);
            try {
                Prompt prompt = encoder.encode(request, engine, NOW, () -> false);
                String salt = body.length % 13 == 0 ? "salt" : null;
                long[] keys = KEYS.ofTokens(
                        prompt.ids(), prompt.length(), body.length % 11 == 0 ? 8 : 4, null, salt, prompt.lastKeys());
                return Arrays.toString(ids(prompt))
                        + Arrays.toString(keys)
                        + List.of(prompt.matchable(), prompt.totalTokens(), prompt.exact());
            } finally {
                request.release();
            }
        } catch (UnreadableRequestException e) {
            return e.reason() + " " + e.getMessage();
        }
    }

    private List<Object> opening() {
        return new ArrayList<>(List.of(Map.of("role", "user", "content", text(600))));
    }

    private void addTurn(List<Object> chat) {
        chat.add(Map.of("role", "assistant", "content", text(random.nextInt(30))));
        chat.add(Map.of("role", "user", "content", text(random.nextInt(30))));
    }

    private void change(List<Object> chat) {
        int user = 2 * random.nextInt((chat.size() + 1) / 2);
        switch (random.nextInt(12)) {
            case 0 -> chat.subList(user + 1, chat.size()).clear();
            case 1 -> chat.set(user, Map.of("role", "user", "content", text(user == 0 ? 600 : 20)));
            case 2 -> {} // a retry
            default -> addTurn(chat);
        }
    }

    private byte[] body(List<Object> chat) throws IOException {
        List<Object> messages = new ArrayList<>(chat);
        Map<String, Object> request = new LinkedHashMap<>(Map.of("messages", messages));
        Object image = List.of(Map.of("type", "image_url", "image_url", Map.of("url", "x")));
        switch (random.nextInt(30)) {
            case 0 -> request.put("add_special_tokens", true);
            case 1 -> request.put("truncate_prompt_tokens", 100);
            case 2 -> request.put("tools", List.of(Map.of("type", "function", "function", Map.of("name", "f"))));
            case 3 -> messages.set(chat.size() - 1, Map.of("role", "user", "content", image));
            case 4 -> messages.set(chat.size() - 1, Map.of("role", "user", "content", "\ud800"));
            case 5 -> {
                messages.add(Map.of("role", "assistant", "content", "Well,"));
                request.putAll(Map.of("continue_final_message", true, "add_generation_prompt", false));
            }
            default -> {}
        }
        return JSON.writeValueAsBytes(request);
    }

    private String text(int words) {
        return random.ints(words, 0, WORDS.size()).mapToObj(WORDS::get).collect(Collectors.joining());
    }
}
