package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.Workers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AffinityIT extends OnSimulatedWorkers {
    @Test
    void laterTurnsReachTheFirstTurnsWorkerWithExactPredictions() throws Exception {
        for (int i = 0; i < 8; i++) {
            Conversation chat = new Conversation();

            Reply last = assertFollows(chat, client.chat(chat.body()).ok());

            assertThat(last.decision("mode")).isEqualTo("events");
            assertThat(last.predictedPromptTokens()).isEqualTo(last.enginePromptTokens());
            assertThat(last.predictedCachedTokens()).isEqualTo(last.engineCachedTokens());
        }
    }

    @Test
    void twentyChatsThatShareASystemPromptEachFollowTheirOwn() throws Exception {
        String systemPrompt = Conversation.freshWords(500);
        Map<Conversation, Reply> firstTurns = new LinkedHashMap<>();
        for (int i = 0; i < 20; i++) {
            Conversation chat = new Conversation(Workers.MODEL, systemPrompt, 200);
            firstTurns.put(chat, startOn(stack.plain.all().get(i % 4), chat));
        }

        for (Map.Entry<Conversation, Reply> first : firstTurns.entrySet()) {
            assertFollows(first.getKey(), first.getValue());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /v1/chat/completions         | {"messages":[{"role":"user","content":"%s"}],"stop":"END"}
            /v1/chat/completions?trace=1 | {"messages":[{"role":"user","content":"%s"}]}
            /v1/completions              | {"prompt":"%s"}
            /v1/completions              | {"prompt":["%s"],"stop":["END"]}
            """)
    void everyShapeOfPromptIsRoutedByCache(String path, String shape) throws Exception {
        String body = shape.formatted(Conversation.freshWords(200)).replaceFirst("\\{", "{\"model\":\"chat\",");

        Reply first = client.post(path, body).ok();
        Reply again = client.post(path, body).ok();

        assertThat(again.worker()).isEqualTo(first.worker());
        assertThat(again.predictedCachedTokens())
                .isEqualTo(again.engineCachedTokens())
                .isGreaterThan(180);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "Hello"})
    void aPromptShorterThanABlockIsPlacedByLoad(String prompt) throws Exception {
        for (int i = 0; i < 2; i++) {
            Reply reply = client.post(
                    "/v1/completions", "{\"model\":\"chat\",\"max_tokens\":1,\"prompt\":\"" + prompt + "\"}");

            assertThat(reply.decision("reason")).isEqualTo("load");
            assertThat(reply.worker()).isIn(stack.plain.names());
        }
    }

    @Test
    void onePromptUnderSeveralModelsGoesToEachModelsWorkers() throws Exception {
        Conversation chat = new Conversation();
        String holder = client.chat(chat.body()).ok().worker();

        for (String model : List.of(stack.newTemplate.model(), stack.withEvents.model())) {
            // A worker answers 404 for a model that is not its own.
            Reply reply =
                    client.chat(chat.request().put("model", model).toString()).ok();

            assertThat(reply.worker()).isNotIn(stack.plain.names());
            assertThat(reply.predictedCachedTokens()).isLessThan(32);
        }
        assertThat(client.chat(chat.body()).ok().worker()).isEqualTo(holder);
    }
}
