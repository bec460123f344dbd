package io.warmpath.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BodyEditTest {
    private static final BodyEdit BOTH = new BodyEdit("new", own -> "<" + own + ">");

    private static String edited(BodyEdit edit, String body) {
        ByteBuffer result = edit.applyTo(
                ByteBuffer.wrap(("padding" + body).getBytes(UTF_8)).position(7).slice());
        return result == null ? null : UTF_8.decode(result).toString();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                                | {"model":"new","cache_salt":"<>"}
            { "z":"é€😀", "model" : "old" , "a":1.0e0 }       | { "z":"é€😀", "model" : "new" , "a":1.0e0 ,"cache_salt":"<>"}
            {"cache_salt":"own","model":null}                 | {"cache_salt":"<own>","model":"new"}
            {"model":12.5,"cache_salt":[1,{"a":"]"}]}         | {"model":"new","cache_salt":"<>"}
            {"cache_salt":"a","cache\\u005fsalt":"b\\"c"}     | {"cache_salt":"<b\\"c>","cache\\u005fsalt":"<b\\"c>","model":"new"}
            {"x":{"model":"inner","cache_salt":"inner"},"n":NaN} | {"x":{"model":"inner","cache_salt":"inner"},"n":NaN,"model":"new","cache_salt":"<>"}
            """)
    void onlyTheFieldsThatTheEngineReadsChange(String body, String expected) {
        assertThat(edited(BOTH, body)).isEqualTo(expected);
        assertThat(edited(BOTH, "\uFEFF" + body)).isEqualTo("\uFEFF" + expected);
    }

    @Test
    void aLoneSurrogateInAKeyDoesNotDodgeTheSalt() {
        assertThat(edited(BOTH, "{\"a\\ud83db\":1}"))
                .isEqualTo("{\"a\\ud83db\":1,\"model\":\"new\",\"cache_salt\":\"<>\"}");
    }

    @Test
    void offsetsHoldInALongBody() {
        String start = "{\"prompt\":\"" + "é\\n".repeat(100_000) + "\",\"model\":";
        assertThat(edited(new BodyEdit("new", null), start + "\"old\"}")).isEqualTo(start + "\"new\"}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[]", "{\"model\":", "{\"a\":\"b", "text"})
    void whatIsNoObjectIsLeftAlone(String body) {
        assertThat(edited(BOTH, body)).isNull();
    }

    @Test
    void noChoiceOfSaltLeadsToAnotherTenants() {
        Map<String, String> environment = Map.of("WARMPATH_SECRET", "sixteen characters or more");
        Secret secret = new Secret(environment);

        assertThat(secret.salt("ab", "c")).isEqualTo(new Secret(environment).salt("ab", "c"));
        assertThat(List.of(
                        secret.salt("ab", "c"),
                        secret.salt("a", "bc"),
                        secret.salt("", "abc"),
                        new Secret(Map.of()).salt("ab", "c")))
                .doesNotHaveDuplicates();
    }
}
