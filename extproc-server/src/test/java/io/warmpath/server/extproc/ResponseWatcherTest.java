package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.warmpath.api.Placement;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseWatcherTest {
    /** The calls that a placement gets when the body comes in chunks of this size. */
    private static List<String> reports(String body, int chunkBytes) {
        List<String> calls = new ArrayList<>();
        ResponseWatcher watcher = new ResponseWatcher((Placement) Proxy.newProxyInstance(
                Placement.class.getClassLoader(), new Class<?>[] {Placement.class}, (self, method, arguments) -> {
                    calls.add(Arrays.toString(arguments).replace("OptionalInt", ""));
                    return null;
                }));
        ByteString bytes = ByteString.copyFromUtf8(body);
        for (int from = 0; from < bytes.size(); from += chunkBytes) {
            watcher.read(bytes.substring(from, Math.min(bytes.size(), from + chunkBytes)));
        }
        watcher.finish();
        return calls;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"usage\":{\"prompt_tokens\":50,\"prompt_tokens_details\":{\"cached_tokens\":32}}",
                "\"usage\": {\"input_tokens\":50,\"input_tokens_details\":{\"cached_tokens\":32}}",
                "\"usage\":{\"input_tokens\":2,\"cache_read_input_tokens\":32,\"cache_creation_input_tokens\":16}",
                "\"meta_info\":{\"prompt_tokens\":50,\"cached_tokens\":32}"
            })
    void everyApisUsageIsFoundWhereverChunksAreCut(String usage) {
        String token = "data: {\"id\":\"r1\",\"text\":\"\\\"usage\\\":{\\\"prompt_tokens\\\":1}\",\"usage\":null}\n\n";
        String body = token.repeat(400) + "data: {" + usage + "}\n\ndata: [DONE]\n\n";
        for (int chunkBytes : new int[] {1, 7, 1000, 9000, body.length()}) {
            assertThat(reports(body, chunkBytes)).containsExactly("[r1]", "[[50], [32]]");
        }
    }

    @Test
    void theOutputIsCountedWhereUsageGivesItOrLeavesNoRoomForIt() {
        assertThat(reports("{\"usage\":{\"input_tokens\":50,\"output_tokens\":7}}", 5))
                .endsWith("[7]");
        assertThat(reports("{\"usage\":{\"prompt_tokens\":50,\"total_tokens\":50}}", 5))
                .endsWith("[0]");
    }

    @Test
    void aMissingCountIsNotZero() {
        assertThat(reports("{\"usage\":{\"prompt_tokens\":50,\"prompt_tokens_details\":null}}", 5))
                .containsExactly("[[50], .empty]");
        assertThat(reports("{\"usage\":\"oops\"}", 5)).isEmpty();
        assertThat(reports("{\"usage\":{\"prompt_tokens\":5", 5)).isEmpty();
    }

    @Test
    void sglangsStreamedMessagesCountThePromptInTheirFirstEvent() {
        String body = "data: {\"message\":{\"usage\":{\"input_tokens\":18,\"cache_read_input_tokens\":32}}}\n\n"
                + "data: {\"delta\":{\"text\":\"a\"}}\n\n".repeat(2000)
                + "data: {\"usage\":{\"output_tokens\":2000}}\n\n";
        assertThat(reports(body, 100)).containsExactly("[[50], [32]]");
    }
}
