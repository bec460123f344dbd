package io.warmpath.jinja;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.jinja.python.TemplateException;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the engine promises beyond rendering as Jinja does. */
class TemplateTest {
    private static final String LONG_TEXT = "text é 😀 ".repeat(200) + "end";

    private static String render(String source, Map<String, ?> variables) {
        return Template.compile(source).render(variables, JinjaOracle.NOW);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ 'a' + m.content + 'b' }}",
                "{{ 'a' ~ m['content']|trim ~ 'b' }}",
                "{% set t = 'a' + m.content %}{% if t %}{{ t + 'b' }}{% endif %}",
                "{% set ns = namespace(t='a') %}{% set ns.t = ns.t + m.content %}{{ ns.t|string }}b",
                "{% macro wrap(t) %}a{{ t }}{% endmacro %}{{ wrap(m.content + 'b') }}",
                "{% set t %}a{{ m.content.split('</think>')[-1].lstrip('\\n') }}b{% endset %}{{ t }}",
                "{% generation %}a{{ m.get('content')|replace('absent', '') }}b{% endgeneration %}"
            })
    void passesLongTextOnUncopied(String source) {
        List<String> pieces = new ArrayList<>();
        Template.compile(source).render(Map.of("m", Map.of("content", LONG_TEXT)), JinjaOracle.NOW, pieces::add);

        assertThat(pieces).containsExactly("a", LONG_TEXT, "b");
        assertThat(pieces.get(1)).isSameAs(LONG_TEXT);
    }

    /** Copying and scanning count as steps, so a quadratic way of doing any of these would pass the step limit. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "{% set ns.t = ns.t + s %}; ns.t|length; 36060000",
                "{% set ns.t = s ~ ns.t %}{% set ns.n = ns.t|length %}; ns.n; 36060000",
                "{% if ns.t and ns.t != '' and not ns.t.endswith('x') %}{% set ns.n = i %}{% endif %}{% set ns.t = ns.t + s %}; ns.n; 19999",
                "{% set ns.t = ns.t + s %}{% if ns.t.startswith('text') %}{% set ns.n = i %}{% endif %}; ns.n; 19999",
                "{% set ns.l = ns.l + [i] %}; ns.l|length; 20000",
                "{% if big[i] == '😀' and i < big|length %}{% set ns.n = ns.n + 1 %}{% endif %}; ns.n; 2218",
                "{% set f = namespace(found=false) %}{% for j in range(i, -1, -1) %}{% if not f.found %}{% set f.found = true %}{% set ns.n = j %}{% endif %}{% endfor %}; ns.n; 19999"
            })
    void usualIdiomsAreLinear(String body, String result, String expected) {
        String source = "{% set ns = namespace(t='', n=0, l=[]) %}{% for i in range(20000) %}" + body
                + "{% endfor %}{{ " + result + " }}";

        assertThat(render(source, Map.of("s", LONG_TEXT, "big", LONG_TEXT.repeat(100))))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}; more than 20000000 steps",
                "{% macro m(k) %}{% if k %}{{ m(k - 1) }}{{ m(k - 1) }}{% endif %}{% endmacro %}{{ m(99) }}; more than 20000000 steps",
                "{% for i in range(99) %}{% set ns.l = [ns.l, ns.l] %}{% endfor %}{{ ns.l == ns.l }}; more than 20000000 steps",
                "{% set t = 'x' * 999999 %}{% for i in range(99999) %}{{ 'y' in t }}{% endfor %}; more than 20000000 steps",
                "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}; calls nest more than 200",
                "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}; calls nest more than 200",
                "{{ range(100001) }}; range is longer than 100000",
                "{{ range(-9223372036854775807, 9223372036854775807) }}; range is longer than 100000",
                "{{ 'x' * 10 ** 18 }}; text is longer than 67108864",
                "{% for i in range(99) %}{% set ns.t = ns.t + ns.t %}{% endfor %}; text is longer than 67108864",
                "{% set t = 'x' * 999999 %}{% for i in range(99) %}{{ t }}{% endfor %}; text is longer than 67108864",
                "{{ (['x' * 999999] * 99)|join }}; text is longer than 67108864",
                "{{ 'x'.center(999999999) }}; text is longer than 67108864",
                "{{ '%999999999d' % 1 }}; text is longer than 67108864",
                "{{ [1]|tojson(indent=999999999) }}; text is longer than 67108864",
                "{{ [1] * 999999999 }}; list is longer than 4194304",
                "{% for i in range(99) %}{% set ns.l = ns.l + ns.l %}{% endfor %}; list is longer than 4194304",
                "{% for i in range(999) %}{% set ns.l = [ns.l] %}{% endfor %}{{ ns.l|tojson }}; value nests more than 512",
                "{% for i in range(999) %}{% set ns.l = [ns.l] %}{% endfor %}{{ ns.l }}; value nests more than 512",
                "{% for i in range(99999) %}{% set ns.l = ns.l|select %}{% endfor %}{{ ns.l|list }}; recurses too deeply",
                "{{ 9 ** 999999999 }}; integer is longer than 16384 bits",
                "{{ 10 ** 4300 }}; more than 4300 digits"
            })
    void stopsAtItsLimits(String source, String reason) {
        Template template = Template.compile("{% set ns = namespace(t='x', l=[1]) %}" + source);

        assertThatThrownBy(() -> template.render(Map.of(), JinjaOracle.NOW, piece -> {}))
                .isInstanceOf(TemplateException.class)
                .hasMessageContaining(reason);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ (",
                "{{ [",
                "{{ -",
                "{{ not ",
                "{{ a.",
                "{{ a|e|",
                "{{ 1 or ",
                "{{ 1 - ",
                "{{ 1 < ",
                "{% set ("
            })
    void refusesDeepExpressions(String start) {
        String opening = start.startsWith("{{") ? "{{ " : "{% set ";
        String unit = start.substring(opening.length()).replace("a|e", "e");

        assertThatThrownBy(() -> Template.compile(opening + unit.repeat(5000)))
                .hasMessageContaining("nests more than 200");
    }

    @Test
    void boundsTheSourceButNotLongFlatConstructs() {
        assertThatThrownBy(() -> Template.compile("{% if a %}".repeat(5000)))
                .hasMessageContaining("nests more than 200");
        assertThatThrownBy(() -> Template.compile("x".repeat((1 << 20) + 1)))
                .hasMessageContaining("longer than 1048576");
        assertThat(render("{{ ''" + " + s.strip()|trim".repeat(5000) + " }}", Map.of("s", "x")))
                .hasSize(5000);
        assertThat(render("{% if a %}" + "{% elif a %}".repeat(5000) + "{% else %}z{% endif %}", Map.of()))
                .isEqualTo("z");
        assertThat(render("{{ '" + "\\n".repeat(100_000) + "' }}", Map.of())).hasSize(100_000);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "a⏎{{ 1 + }}; line 2: expected an expression but found '}}'",
                "⏎⏎{% if a %}; line 3: expected 'endif' but found the end of the template",
                "{# ⏎ #}{{ a|nope }}; line 2: there is no filter named 'nope'",
                "{{ 'a⏎b' }}⏎{{ 'open }}; line 3: the string is never closed",
                "{% if a %}⏎{% elif a.b %}{% endif %}; line 2: 'a' is undefined",
                "{% macro m() %}⏎{{ raise_exception('No ' ~ 1) }}{% endmacro %}⏎{{ m() }}; line 2: No 1",
                "{{ 'a' + none }}; line 1: cannot apply '+' to a string and None",
                "{{ [].append(1) }}; line 1: 'append' is not available: a template cannot change lists or dicts",
                "{{ [1]|random }}; line 1: 'random' is not supported",
                "{{ {}.items }}; line 1: cannot print a function: Python would print its address"
            })
    void failuresNameTheLineAndCause(String source, String message) {
        assertThatThrownBy(() -> render(source.replace('⏎', '\n'), Map.of()))
                .isInstanceOf(TemplateException.class)
                .hasMessage(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ m.content }}",
                "{{ '' + m.content|trim|safe }}",
                "{{ '%s' % m.content }}",
                "{{ '{}'.format(m.content) }}",
                "{% set t %}{{ m.content }}{% endset %}{{ t }}",
                "{% macro show(t) %}{{ t }}{% endmacro %}{{ show(m.content) }}",
                "{% filter trim %}{{ m.content }}{% endfilter %}"
            })
    void neverEvaluatesMessageText(String source) {
        String content = "{{ 7*7 }} {% for %} {# c #} {{ raise_exception('x') }} {0} %s ${a} \\n";

        assertThat(render(source, Map.of("m", Map.of("content", content)))).isEqualTo(content);
    }

    @Test
    void keepsTheOrderOfKeys() throws IOException {
        Map<String, Object> tool = JinjaOracle.variables("{\"properties\": {\"z\": {}, \"a\": {}}}");

        assertThat(render("{{ properties|tojson }} {{ properties }} {{ properties|join }}", tool))
                .isEqualTo("{\"z\": {}, \"a\": {}} {'z': {}, 'a': {}} za");
    }

    @Test
    void rendersOnManyThreadsAtOnce() {
        Template template = Template.compile("{% set ns = namespace(t='') %}{% macro m(x) %}{{ x }}{% endmacro %}"
                + "{% for i in range(100) %}{% set ns.t = ns.t + m(id) %}{% endfor %}{{ ns.t }}");

        assertThat(LongStream.range(0, 2000)
                        .parallel()
                        .filter(id -> !template.render(Map.of("id", id), JinjaOracle.NOW)
                                .equals(Long.toString(id).repeat(100))))
                .isEmpty();
    }

    @Test
    void dumpsJsonAsPythonDoes() {
        assertThat(render(
                        "{{ value | tojson }}",
                        Map.of(
                                "value",
                                Map.of("é", Arrays.asList(1.0, 1e-7, null, true, BigInteger.TEN.pow(20), "<\n\">")))))
                .isEqualTo("{\"é\": [1.0, 1e-07, null, true, 100000000000000000000, \"<\\n\\\">\"]}");
    }
}
