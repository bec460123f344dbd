package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.text;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelFilesTest {
    private static final String HI = asking("'Hi'");
    private static final String WITH_TOOLS =
            "{'messages':[{'role':'user','content':'Hi'}],'tools':[{'function':{'name':'f'}}]}";

    @TempDir
    Path folder;

    @BeforeEach
    void linkTokenizer() throws IOException {
        Files.createSymbolicLink(
                folder.resolve("tokenizer.json"), Assets.tokenizer("smollm2").resolve("tokenizer.json"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\n{{ 1 }}\nb", "a\n{{ 1 }}\nb\n", "\uFEFFa\r\n{{ 1 }}\r\nb\r\n", "a\r{{ 1 }}\rb\r"})
    void readsATemplateAsPeopleSaveIt(String source) throws Exception {
        PromptEncoder encoder = PromptEncoder.load(folder, Files.writeString(folder.resolve("My Chat.J2"), source));

        assertThat(text(encoder, Engines.VLLM, RequestFormat.CHAT, HI)).isEqualTo("a\n1\nb");
        assertThat(text(encoder, Engines.SGLANG, RequestFormat.CHAT, HI)).isEqualTo("a\n1\nb");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n{{ 1 }}\n\n", "\r\n{{ 1 }}\r\n\r\n"})
    void onlySglangStripsBlankLinesAroundATemplateFile(String source) throws Exception {
        PromptEncoder encoder = PromptEncoder.load(folder, Files.writeString(folder.resolve("t.jinja"), source));

        assertThat(text(encoder, Engines.VLLM, RequestFormat.CHAT, HI)).isEqualTo("\n1\n");
        assertThat(text(encoder, Engines.SGLANG, RequestFormat.CHAT, HI)).isEqualTo("1");
    }

    @Test
    void aTemplateFileBeatsTheConfigurationAndAnOverrideBeatsBoth() throws Exception {
        write("tokenizer_config.json", "\uFEFF{'chat_template':'configured'}\r\n");
        assertThat(text(PromptEncoder.load(folder, null), Engines.VLLM, RequestFormat.CHAT, HI))
                .isEqualTo("configured");

        write("chat_template.jinja", "file");
        assertThat(text(PromptEncoder.load(folder, null), Engines.VLLM, RequestFormat.CHAT, HI))
                .isEqualTo("file");

        PromptEncoder overridden = PromptEncoder.load(folder, write("own.jinja", "{{ 'own' }}"));
        assertThat(text(overridden, Engines.VLLM, RequestFormat.CHAT, HI)).isEqualTo("own");
    }

    @Test
    void vllmPrefersTheToolTemplateWithToolsAndTheProcessorsWithout() throws Exception {
        write(
                "tokenizer_config.json",
                "{'chat_template':[{'name':'default','template':'plain'},{'name':'tool_use','template':'tools'}]}");
        PromptEncoder named = PromptEncoder.load(folder, null);
        write("chat_template.json", "{'chat_template':'processor'}");
        PromptEncoder multimodal = PromptEncoder.load(folder, null);

        assertThat(text(named, Engines.VLLM, RequestFormat.CHAT, HI)).isEqualTo("plain");
        assertThat(text(named, Engines.VLLM, RequestFormat.CHAT, WITH_TOOLS)).isEqualTo("tools");
        assertThat(text(named, Engines.SGLANG, RequestFormat.CHAT, WITH_TOOLS)).isEqualTo("plain");
        assertThat(text(multimodal, Engines.VLLM, RequestFormat.CHAT, HI)).isEqualTo("processor");
        assertThat(text(multimodal, Engines.VLLM, RequestFormat.CHAT, WITH_TOOLS))
                .isEqualTo("tools");
    }

    @Test
    void templatesSeeSpecialTokensInEitherSpelling() throws Exception {
        write("tokenizer_config.json", "{'bos_token':{'content':'<|im_start|>'},'pad_token':null}");
        write("special_tokens_map.json", "{'eos_token':'<|im_end|>'}");
        write("chat_template.jinja", "{{ bos_token }},{{ eos_token }},{{ pad_token is defined }}");

        assertThat(text(PromptEncoder.load(folder, null), Engines.VLLM, RequestFormat.CHAT, HI))
                .isEqualTo("<|im_start|>,<|im_end|>,False");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'model_type':'llama'}                      | false | false
            {'model_type':'gpt_oss'}                    | true  | false
            {'architectures':['DeepseekV4ForCausalLM']} | false | true
            {'architectures':['KimiK3ForCausalLM']}     | true  | true
            """)
    void knowsWhichEnginesBuildPromptsInCode(String config, boolean vllm, boolean sglang) throws IOException {
        write("config.json", config);
        PromptEncoder encoder = PromptEncoder.load(folder, null);

        assertThat(Engines.VLLM.buildsPromptsInCode(encoder.files())).isEqualTo(vllm);
        assertThat(Engines.SGLANG.buildsPromptsInCode(encoder.files())).isEqualTo(sglang);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            t.jinja | ""                          | is not a Jinja chat template
            t.jinja | chatml                      | is not a Jinja chat template
            t.JSON  | {'chat_template':'{{ 1 }}'} | is JSON
            t.jinja | {% if true %}               | line 1
            """)
    void explainsABadTemplateFile(String name, String content, String cause) throws IOException {
        Path file = write(name, content);

        assertThatThrownBy(() -> PromptEncoder.load(folder, file))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(file.toString(), cause);
    }

    @Test
    void explainsOtherBadFiles() throws IOException {
        Path wide = Files.writeString(folder.resolve("t.jinja"), "{{ 1 }}", UTF_16);
        assertThatThrownBy(() -> PromptEncoder.load(folder, wide)).hasMessageContaining("t.jinja is not UTF-8");
        assertThatThrownBy(() -> PromptEncoder.load(folder, folder)).hasMessageContaining("is not a file");

        write("tokenizer_config.json", "{'a':1,}");
        assertThatThrownBy(() -> PromptEncoder.load(folder, null))
                .hasMessageContaining("tokenizer_config.json: not UTF-8 JSON at byte 7");
    }

    private Path write(String name, String content) throws IOException {
        return Files.writeString(folder.resolve(name), content.replace('\'', '"'));
    }
}
