package io.warmpath.jinja;

import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Seeded random source. Expressions are mostly well typed, so that few end in an error. */
final class RandomTemplates {
    private final Random random;

    RandomTemplates(long seed) {
        random = new Random(seed);
    }

    String expression() {
        return "{{ " + expand(pick("<N>", "<T>", "<T>", "<L>", "<B>"), 4) + " }}";
    }

    /** Statements that read and set a few names in nested scopes. */
    String scoping() {
        return statements(3) + "|{{ a }}{{ n }}";
    }

    /** Tags with every kind of whitespace control, amid every kind of whitespace. */
    String spacing() {
        StringBuilder source = new StringBuilder();
        for (int i = 0; i < 5; i++) {
            source.append(space()).append(pick("", "x")).append(space());
            String open = pick("", "", "-", "+");
            String close = pick("", "", "-", "+");
            source.append(pick(
                    "{%" + open + " set a = 1 " + close + "%}",
                    "{#" + open + " c " + close + "#}",
                    "{{" + open + " 1 " + pick("", "-") + "}}",
                    "{%" + open + " raw " + pick("", "-") + "%}" + space() + "{%" + pick("", "-", "+") + " endraw "
                            + close + "%}"));
        }
        return source + space();
    }

    private String space() {
        return pick("", " ", "\n", "\n  ", " \n", "\t", "\r\n", "\n\n", "\f", "\u00a0");
    }

    private String statements(int depth) {
        StringBuilder source = new StringBuilder();
        for (int i = random.nextInt(3); i >= 0; i--) {
            String name = pick("a", "n");
            String value = pick("a", "n", "'" + random.nextInt(10) + "'", "a ~ n");
            source.append(
                    switch (random.nextInt(depth == 0 ? 4 : 12)) {
                        case 0, 1 -> "[{{ " + name + " }}]";
                        case 2, 3 -> "{% set " + name + " = " + value + " %}";
                        case 4 -> "{% if " + value + " %}" + statements(depth - 1) + "{% endif %}";
                        case 5 ->
                            "{% if not " + name + " %}" + statements(depth - 1) + "{% else %}" + statements(depth - 1)
                                    + "{% endif %}";
                        case 6 -> "{% for " + pick("i", name) + " in 'pq' %}" + statements(depth - 1) + "{% endfor %}";
                        case 7 ->
                            "{% for i in 'p' if " + name + " %}" + statements(depth - 1) + "{% else %}"
                                    + statements(depth - 1) + "{% endfor %}";
                        case 8 ->
                            "{% with " + pick("i", name) + " = " + value + " %}" + statements(depth - 1)
                                    + "{% endwith %}";
                        case 9 -> "{% set " + name + " %}" + statements(depth - 1) + "{% endset %}";
                        case 10 -> "{% generation %}" + statements(depth - 1) + "{% endgeneration %}";
                        default ->
                            "{% macro m" + depth + "(" + pick("", name + "=" + pick("1", "i")) + ") %}"
                                    + statements(depth - 1) + "{% endmacro %}" + statements(0) + "{{ m" + depth
                                    + "() }}";
                    });
        }
        return source.toString();
    }

    /** Replaces each of the markers for a number, text, list, boolean, integer and any value. */
    private String expand(String pattern, int depth) {
        return Pattern.compile("<([NTLBIA])>").matcher(pattern).replaceAll(marker -> {
            char kind = marker.group(1).charAt(0);
            boolean leaf = depth <= 0 || random.nextInt(5) == 0;
            return Matcher.quoteReplacement(expand(leaf ? leaf(kind) : branch(kind), depth - 1));
        });
    }

    private String leaf(char kind) {
        return switch (kind) {
            case 'N' ->
                pick("<I>", "n", "0.1", "2.5", "1e16", "(-7.25)", "9007199254740993", "9223372036854775807", "true");
            case 'I' -> pick("0", "1", "2", "3", "(-1)", "(-2)", "5");
            case 'T' -> pick("s", "code", "''", "'a'", "' a\\tb '", "'<\\'>'", "'😀a'", "'A,b,,c'", "(s * 9)");
            case 'L' -> pick("xs", "[]", "['b', 'a']", "[<A>, <A>]");
            case 'B' -> pick("true", "false");
            default -> pick("none", "missing", "d", "n", "s", "1.0");
        };
    }

    private String branch(char kind) {
        return switch (kind) {
            case 'N' ->
                pick(
                        "(<N> + <N>)",
                        "(<N> - <N> * <N>)",
                        "(<N> / <N>)",
                        "(<N> // <N>)",
                        "(<N> % <N>)",
                        "(-<N>)",
                        "(<N> ** 2)",
                        "(<N>|round(<I>))",
                        "(<N>|int)",
                        "(<N>|float)",
                        "(<N>|abs)",
                        "(<T>|length)",
                        "<T>.find(<T>)");
            case 'T' ->
                pick(
                        "(<T> + <T> + <T>)",
                        "(<A> ~ <A>)",
                        "(<T> * <I>)",
                        "<T>[<I>:<I>]",
                        "<T>[::-1]",
                        "(<T>|trim)",
                        "(<T>|safe)",
                        "(<T>|upper)",
                        "(<T>|title)",
                        "(<A>|string)",
                        "(<A>|tojson)",
                        "(<L>|join(<T>))",
                        "<T>.replace(<T>, <T>, <I>)",
                        "<T>.strip(<T>)",
                        "(<T> if <B> else <T>)",
                        "(<T> or <T>)",
                        "('%s|%r' % (<A>, <A>))");
            case 'L' ->
                pick(
                        "(<L> + <L>)",
                        "<L>[<I>:]",
                        "<L>[<I>:<I>:-1]",
                        "<T>.split()",
                        "<T>.rsplit('a', <I>)",
                        "(<T>|list)",
                        "(<L>|map('string')|sort)",
                        "(<L>|select|list)",
                        "(<L>|reverse|list)",
                        "(range(<I>, <I>)|list)");
            case 'B' ->
                pick(
                        "(<A> == <A>)",
                        "(<N> < <N> <= <N>)",
                        "(<T> >= <T>)",
                        "(<T> in <T>)",
                        "(<A> not in <L>)",
                        "(not <A>)",
                        "(<B> and <B> or <B>)",
                        "<T>.startswith(<T>)",
                        "<T>.endswith(<T>)",
                        "(<A> is string)");
            case 'I' -> leaf('I');
            default -> pick("<N>", "<T>", "<L>", "<B>", "<L>[<I>]", "{<T>|forceescape|lower ~ '': <A>}", "(<A>, <A>)");
        };
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
