package io.warmpath.jinja.python;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** The {@code wordwrap} filter, which breaks lines where Python's {@code textwrap} does. */
final class WordWrap {
    private static final String SPACE = "[\\t-\\r ]";
    private static final String WORD = "[\\p{L}\\p{N}_]";
    private static final String LETTER = "[\\p{L}_]";
    private static final String AT_DASH = "(?<=" + WORD + "|[!\"'&.,?])(?=--+" + WORD + ")";
    private static final String AT_SPACE = "(?<=" + SPACE + ")(?!" + SPACE + ")|(?<!" + SPACE + ")(?=" + SPACE + ")";
    private static final String AFTER_HYPHEN = "(?<=" + LETTER + "-?" + LETTER + "-)(?=" + LETTER + "-?" + LETTER + ")";
    private static final Pattern SPACES = Pattern.compile(AT_SPACE);
    private static final Pattern SPACES_AND_HYPHENS = Pattern.compile(String.join(
            "|", AT_SPACE, AFTER_HYPHEN, AT_DASH, "(?<=(?:" + WORD + "|[!\"'&.,?])-{2,99})(?=" + WORD + ")"));

    private final int width;
    private final boolean breaksWords;
    private final boolean breaksAtHyphens;
    private final Rendering rendering;

    private WordWrap(Call call) {
        width = call.integer(0, 79);
        breaksWords = Values.isTrue(call.get(1, true));
        breaksAtHyphens = Values.isTrue(call.get(3, true));
        rendering = call.rendering();
    }

    static String apply(Call call) {
        WordWrap wrap = new WordWrap(call);
        String separator = Objects.requireNonNullElse(call.stringOrNone(2), "\n");
        List<String> lines = new ArrayList<>();
        for (String paragraph : Strings.lines(Values.text(call.subject()), false)) {
            List<String> wrapped = wrap.lines(paragraph);
            lines.addAll(wrapped.isEmpty() ? List.of("") : wrapped);
        }
        return call.rendering().spendOn(Strings.join(separator, lines));
    }

    private List<String> lines(String paragraph) {
        if (width <= 0) {
            throw new TemplateException("wordwrap needs a positive width");
        }
        rendering.spend(paragraph.length());
        Deque<String> chunks =
                new ArrayDeque<>(List.of((breaksAtHyphens ? SPACES_AND_HYPHENS : SPACES).split(paragraph)));
        List<String> lines = new ArrayList<>();
        while (!chunks.isEmpty()) {
            if (!lines.isEmpty() && Strings.strip(chunks.getFirst()).isEmpty()) {
                chunks.pop();
            }
            Deque<String> line = fillLine(chunks);
            if (!line.isEmpty() && Strings.strip(line.getLast()).isEmpty()) {
                line.removeLast();
            }
            if (!line.isEmpty()) {
                lines.add(String.join("", line));
            }
        }
        return lines;
    }

    private Deque<String> fillLine(Deque<String> chunks) {
        Deque<String> line = new ArrayDeque<>();
        int room = width;
        while (!chunks.isEmpty() && Strings.length(chunks.getFirst()) <= room) {
            room -= Strings.length(chunks.getFirst());
            line.add(chunks.pop());
        }
        if (!chunks.isEmpty() && Strings.length(chunks.getFirst()) > width && (breaksWords || line.isEmpty())) {
            String word = rendering.spendOn(chunks.pop());
            int end = breaksWords ? word.offsetByCodePoints(0, room) : word.length();
            int hyphen = breaksWords && breaksAtHyphens ? word.lastIndexOf('-', end - 1) : -1;
            if (hyphen > 0 && word.chars().limit(hyphen).anyMatch(c -> c != '-')) {
                end = hyphen + 1;
            }
            line.add(word.substring(0, end));
            if (end < word.length()) {
                chunks.push(word.substring(end));
            }
        }
        return line;
    }
}
