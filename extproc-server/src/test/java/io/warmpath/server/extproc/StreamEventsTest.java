package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.warmpath.api.Placement;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamEventsTest {
    private static String reports(String stream, int chunkBytes) {
        List<String> calls = new ArrayList<>();
        StreamEvents events = new StreamEvents((Placement) Proxy.newProxyInstance(
                Placement.class.getClassLoader(), new Class<?>[] {Placement.class}, (self, method, arguments) -> {
                    calls.add(method.getName());
                    return null;
                }));
        ByteString bytes = ByteString.copyFromUtf8(stream);
        for (int from = 0; from < bytes.size(); from += chunkBytes) {
            events.read(bytes.substring(from, Math.min(bytes.size(), from + chunkBytes)));
        }
        return String.join(" ", calls);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            : keep-alive                                                                   | ~~
            data: {'choices':[{'delta':{'role':'assistant','content':''},'finish_reason':null}]} | ~~
            event: response.created;data: {'response':{'instructions':'x'},'type':'response.created'} | ~~
            data: {'type':'response.in_progress'}                                          | ~~
            event: message_start;data: {};;event: content_block_start;data: {}             | ~~
            data: {'choices':[{'delta':{'content':'an \\'error\\': {'}}]};;data: [DONE]     | firstOutput
            data: {'choices':[{'delta':{'tool_calls':[{'index':0}]}}]}                     | firstOutput
            data: {'choices':[{'delta':{'reasoning_content':'So'}}]}                       | firstOutput
            data: {'choices':[{'text':'a'}]};;data: {'choices':[{'text':'b'}]}             | firstOutput
            data: {'text':'a','meta_info':{}}                                              | firstOutput
            event: response.output_text.delta;data: {'delta':'a'}                          | firstOutput
            event: content_block_delta;data: {}                                            | firstOutput
            data: {'error': {'message':'dead','code':500}}                                 | failed
            data: {'object':'error','code':503}                                            | failed
            event: response.failed;data: {}                                                | failed
            event: content_block_delta;data: {};;event: error;data: {'type':'error'}       | firstOutput failed
            data: {'choices':[{'text':'a'}]};;data: {'choices':[{'finish_reason':'abort'}]} | firstOutput failed
            data: {'error': {'message':'too long','code':400}}                             | ~~
            """)
    void onlyGeneratedOutputIsAFirstTokenAndOnlyTheWorkersErrorsAreFailures(String lines, String expected) {
        for (String newline : List.of("\n", "\r\n")) {
            for (int chunkBytes : new int[] {1, 9, 1000}) {
                assertThat(reports((lines + ";;").replace(";", newline).replace('\'', '"'), chunkBytes))
                        .isEqualTo(expected);
            }
        }
    }
}
