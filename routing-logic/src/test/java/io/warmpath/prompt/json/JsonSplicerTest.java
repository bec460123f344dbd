package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonSplicerTest {
    private static Layout layOut(String json) throws JsonException {
        return JsonReader.layOut(UTF_8.encode(json));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"x":1}                               | {"new":[]}
            { "x" : 1 , "a" : 1.50 }              | { "a" : 1.50 ,"new":[]}
            {"a":"é", "x":{"x":[1]} ,"b":2}       | {"a":"é" ,"b":2,"new":[]}
            {"x":1,"\\u0078":2,"a":{"x":3},"x":4} | {"a":{"x":3},"new":[]}
            {"new":1,"x":2,"new":3}               | {"new":[],"new":[]}
            """)
    void aFieldGoesWithOneCommaAndAllElseStays(String body, String expected) throws JsonException {
        Map<String, String> changes = new HashMap<>(Map.of("new", "[]"));
        changes.put("x", null);

        assertThat(UTF_8.decode(layOut(body).splicer().with(changes)).toString())
                .isEqualTo(expected);
    }

    @Test
    void anyChangesGiveTheObjectThatAMapWould() throws JsonException {
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 2000; round++) {
            StringJoiner body = new StringJoiner(random.nextBoolean() ? "," : " ,\n", "{ ", " } ");
            random.ints(random.nextInt(6), 0, 4)
                    .forEach(key -> body.add("\"k" + key + "\": \"}," + random.nextInt() + "\""));
            Layout layout = layOut(body.toString());
            Map<String, Object> expected = new HashMap<>(layout.values());
            Map<String, String> changes = new LinkedHashMap<>();
            random.ints(random.nextInt(4), 0, 5).forEach(key -> {
                boolean removes = random.nextBoolean();
                changes.put("k" + key, removes ? null : "true");
                expected.compute("k" + key, (name, old) -> removes ? null : true);
            });

            assertThat(new HashMap<>(
                            JsonReader.layOut(layout.splicer().with(changes)).values()))
                    .as("%s with %s", body, changes)
                    .isEqualTo(expected);
        }
    }
}
