package io.warmpath.jinja;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.jinja.JinjaOracle.Group;
import io.warmpath.jinja.JinjaOracle.Result;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The language gives the same text as the real Jinja, and fails where it fails. */
class LanguageParityTest {
    private static final long SEED = Long.getLong("seed", 1);

    private static final String VARIABLES = """
            {"n": 7, "s": "Hé a😀", "xs": [3, 1, 2], "code": "{{ 7 * 7 }}{% if %}",
             "d": {"z": [1, {"k": null}], "a": 1, "B": "é"},
             "messages": [{"role": "user", "content": "b"},
                          {"role": "assistant", "content": "c", "tool_calls": [{"id": "x"}]},
                          {"role": "user", "content": "a"}]}""";

    private static final List<String> OPERANDS = List.of(
            "missing",
            "none",
            "true",
            "0",
            "-7",
            "3",
            "2 ** 64",
            "0.0",
            "-2.5",
            "3.0",
            "''",
            "'a'",
            "'a<'|safe",
            "[]",
            "[3, 'a']",
            "[3, 'b']",
            "(3, 'a')",
            "{'a': 3}",
            "{'a': 3.0}",
            "{'a': 3}.values()",
            "range(4)");

    private static final List<String> MORE_SUBJECTS = List.of(
            "false",
            "1",
            "1234567",
            "-0.0",
            "0.5",
            "1250.75",
            "1e16",
            "1.5e-7",
            "('inf' ~ missing)|float",
            "('nan' ~ missing)|float",
            "'12'",
            "' -1_0.5e1 '",
            "'0x1f'",
            "'٣²'",
            "'upper'",
            "'AB'",
            "'aaa baa'",
            "'😀a😀a'",
            "' a  b\\tc \\n'",
            "'\\x1c\\xa0a\\u200b\\u3000\\x85'",
            "'a\\r\\n\\nb\\x0bc\\u2028'",
            "\"it's o'k-ab (cd)\"",
            "'\"\\'<&>\\\\'",
            "'ßǆ İ ΑΣ ΑΣΑ ﬁn'",
            "'Ab Cd'",
            "'%s {}/*~+'",
            "[3, 1, 2, 1.0]",
            "['b', 'A', 'a', '']",
            "[[2, 1], [1, 2]]",
            "[none]",
            "[{'a': 1}, {}]",
            "{}",
            "{'b': 1, 'A': 2, 'a': 0}",
            "d",
            "d.items()",
            "d.keys()",
            "namespace(a=1)");

    private static Map<String, List<Result>> results;

    @BeforeAll
    static void renderEverything() throws Exception {
        List<Map<String, Object>> input = List.of(JinjaOracle.variables(VARIABLES));
        List<String> statements = lines("statements.txt")
                .map(line -> line.replace('⏎', '\n').replace('␍', '\r').replace('⇥', '\t'))
                .toList();
        List<String> subjects =
                Stream.concat(OPERANDS.stream(), MORE_SUBJECTS.stream()).toList();
        RandomTemplates random = new RandomTemplates(SEED);

        Map<String, Group> groups = new LinkedHashMap<>();
        groups.put(
                "valid",
                new Group(
                        statements.stream()
                                .filter(line -> !line.startsWith("! "))
                                .toList(),
                        input));
        groups.put(
                "invalid",
                new Group(
                        statements.stream()
                                .filter(line -> line.startsWith("! "))
                                .map(line -> line.substring(2))
                                .toList(),
                        input));
        groups.put("operations", applying(lines("operations.txt"), subjects, 1));
        groups.put(
                "operators",
                applying(
                        Stream.of(
                                        "+", "-", "*", "/", "//", "%", "~", "==", "!=", "<", "<=", ">", ">=", "in",
                                        "and", "or")
                                .map(operator -> "x " + operator + " y"),
                        OPERANDS,
                        OPERANDS.size()));
        groups.put(
                "powers",
                applying(Stream.of("x ** y"), List.of("0", "1", "-1", "-3", "40", "true", "2.0", "-2.0", "'a'"), 9));
        groups.put(
                "expressions",
                new Group(Stream.generate(random::expression).limit(1500).toList(), input));
        groups.put(
                "scoping", new Group(Stream.generate(random::scoping).limit(500).toList(), input));
        groups.put(
                "spacing", new Group(Stream.generate(random::spacing).limit(500).toList(), input));
        groups.put("floats", floats());
        results = JinjaOracle.compare(groups);
    }

    @Test
    void validTemplatesRenderAlike() {
        assertThat(resultsOf("valid")).isNotEmpty();
        assertThat(resultsOf("valid").stream()
                        .filter(result -> result.differs() || result.jinja().error() != null))
                .isEmpty();
    }

    @Test
    void invalidTemplatesFailInBoth() {
        assertThat(resultsOf("invalid")).isNotEmpty();
        assertThat(resultsOf("invalid").stream()
                        .filter(result -> result.differs() || result.jinja().error() == null))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"operations", "operators", "powers", "expressions", "scoping", "spacing", "floats"})
    void generatedTemplatesAgree(String group) {
        List<Result> all = resultsOf(group);
        assertThat(all.stream().filter(Result::differs).limit(30)).isEmpty();
        assertThat(all.stream().filter(result -> result.jinja().text() != null).count())
                .as("cases that render")
                .isGreaterThan(all.size() / 3);
    }

    private static List<Result> resultsOf(String group) {
        return Objects.requireNonNull(results.get(group));
    }

    /** Each expression with each value as x, and each of the first few as y. Results are printed with their types. */
    private static Group applying(Stream<String> expressions, List<String> values, int secondOperands)
            throws IOException {
        List<Map<String, Object>> inputs = new ArrayList<>();
        Object dict = JinjaOracle.variables(VARIABLES).get("d");
        for (int i = 0; i < values.size(); i++) {
            for (int j = 0; j < secondOperands; j++) {
                inputs.add(new TreeMap<>(Map.of(
                        "at", List.of((long) i, (long) j), "as", values.get(i) + " and " + values.get(j), "d", dict)));
            }
        }
        String prelude = "{% set all = [" + String.join(",", values) + "] %}{% set x, y = all[at[0]], all[at[1]] %}\n";
        return new Group(
                expressions
                        .map(expression -> prelude + "{{ [" + expression + "] }}")
                        .toList(),
                inputs);
    }

    private static Group floats() {
        Random random = new Random(SEED);
        DoubleStream anyBits =
                random.longs(1500).mapToDouble(Double::longBitsToDouble).filter(Double::isFinite);
        DoubleStream powersOfTwo = IntStream.range(-1074, 1024).mapToDouble(power -> Math.scalb(1.0, power));
        DoubleStream everyday = random.ints(1500, -99999, 99999).mapToDouble(thousandths -> thousandths / 1000.0);
        // Java 17 prints some of these with more digits than Python does.
        DoubleStream awkward =
                Stream.of("2e23", "1e23", "1e22", "0.30000000000000004").mapToDouble(Double::parseDouble);
        return new Group(
                List.of("{{ x }} {{ x|round(2) }} {{ '%.2f %g %.3e' % (x, x, x) }} {{ x // 7 }} {{ x % 0.3 }}"),
                Stream.of(anyBits, powersOfTwo, everyday, awkward)
                        .flatMap(DoubleStream::boxed)
                        .map(x -> Map.<String, Object>of("x", x))
                        .toList());
    }

    private static Stream<String> lines(String resource) throws IOException {
        try (InputStream in = LanguageParityTest.class.getResourceAsStream(resource)) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"));
        }
    }
}
