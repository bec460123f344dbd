package io.warmpath.jinja.python;

import io.warmpath.jinja.python.LetterCase.Mapping;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The methods of Python's {@code str}, and of {@link Markup}, which passes its mark on to their results. */
final class StringMethods {
    static final Builtin.Table TABLE = new Builtin.Table();

    private static final Pattern IDENTIFIER =
            Pattern.compile("[\\p{L}\\p{Nl}_][\\p{L}\\p{Nl}\\p{Nd}\\p{Mn}\\p{Mc}\\p{Pc}]*");

    static {
        TABLE.define("strip(chars?, /)", call -> strip(call, true, true));
        TABLE.define("lstrip(chars?, /)", call -> strip(call, true, false));
        TABLE.define("rstrip(chars?, /)", call -> strip(call, false, true));
        TABLE.define(
                "split(sep?, maxsplit?)",
                call -> parts(call, Strings.split(call.text(), call.stringOrNone(0), call.integer(1, -1))));
        TABLE.define(
                "rsplit(sep?, maxsplit?)",
                call -> parts(call, Strings.splitFromEnd(call.text(), call.stringOrNone(0), call.integer(1, -1))));
        TABLE.define("splitlines(keepends?)", call -> parts(call, Strings.lines(call.text(), call.integer(0, 0) != 0)));
        TABLE.define("partition(sep, /)", call -> partition(call, false));
        TABLE.define("rpartition(sep, /)", call -> partition(call, true));
        TABLE.define("startswith(prefix, start?, end?, /)", call -> hasAffix(call, false));
        TABLE.define("endswith(suffix, start?, end?, /)", call -> hasAffix(call, true));
        TABLE.define("removeprefix(prefix, /)", call -> removeAffix(call, false));
        TABLE.define("removesuffix(suffix, /)", call -> removeAffix(call, true));
        TABLE.define("find(sub, start?, end?, /)", call -> find(call, false));
        TABLE.define("rfind(sub, start?, end?, /)", call -> find(call, true));
        TABLE.define("index(sub, start?, end?, /)", call -> found(find(call, false)));
        TABLE.define("rindex(sub, start?, end?, /)", call -> found(find(call, true)));
        TABLE.define("count(sub, start?, end?, /)", StringMethods::count);
        TABLE.define(
                "replace(old, new, count?, /)",
                call -> call.likeSubject(Strings.replace(
                        call.text(), call.string(0), inserted(call, call.get(1)), call.integer(2, -1))));
        TABLE.define("join(iterable, /)", StringMethods::join);
        TABLE.define("format(*)", call -> BraceFormat.format(call, call.arguments()));
        TABLE.define("format_map(mapping, /)", call -> BraceFormat.format(call, namedBy(call.get(0))));
        TABLE.define(
                "center(width, fill?, /)",
                call -> call.likeSubject(Strings.center(call.text(), call.integer(0, 0), fill(call))));
        TABLE.define(
                "ljust(width, fill?, /)",
                call -> call.likeSubject(Strings.pad(call.text(), call.integer(0, 0), fill(call), '<')));
        TABLE.define(
                "rjust(width, fill?, /)",
                call -> call.likeSubject(Strings.pad(call.text(), call.integer(0, 0), fill(call), '>')));
        TABLE.define("zfill(width, /)", StringMethods::zeroFill);
        TABLE.define("expandtabs(tabsize?)", StringMethods::expandTabs);
        TABLE.define("lower()", call -> mapCase(call, Mapping.LOWER));
        TABLE.define("upper()", call -> mapCase(call, Mapping.UPPER));
        TABLE.define("capitalize()", call -> mapCase(call, Mapping.CAPITALIZE));
        TABLE.define("title()", call -> mapCase(call, Mapping.TITLE));
        TABLE.define("swapcase()", call -> mapCase(call, Mapping.SWAP));
        TABLE.define("casefold()", StringMethods::caseFold);
        TABLE.define("islower()", call -> isAllOneCase(call.text(), Character::isLowerCase));
        TABLE.define("isupper()", call -> isAllOneCase(call.text(), Character::isUpperCase));
        TABLE.define("istitle()", call -> isTitle(call.text()));
        TABLE.define("isspace()", call -> consistsOf(call, Strings::isSpace));
        TABLE.define("isalpha()", call -> consistsOf(call, Character::isLetter));
        TABLE.define("isdecimal()", call -> consistsOf(call, Character::isDigit));
        TABLE.define("isdigit()", call -> consistsOf(call, StringMethods::isDigit));
        TABLE.define("isnumeric()", call -> consistsOf(call, StringMethods::isNumeric));
        TABLE.define("isalnum()", call -> consistsOf(call, c -> Character.isLetter(c) || isNumeric(c)));
        TABLE.define("isascii()", call -> call.text().chars().allMatch(c -> c < 0x80));
        TABLE.define("isprintable()", call -> call.text().codePoints().allMatch(Strings::isPrintable));
        TABLE.define("isidentifier()", call -> IDENTIFIER.matcher(call.text()).matches());
        TABLE.defineUnsupported("encode", "translate", "maketrans");
    }

    private StringMethods() {}

    static Object strip(Call call, boolean atStart, boolean atEnd) {
        return call.likeSubject(Strings.strip(Printing.str(call.subject()), call.stringOrNone(0), atStart, atEnd));
    }

    static Object mapCase(Call call, Mapping mapping) {
        return call.likeSubject(LetterCase.map(call.text(), mapping));
    }

    static boolean isAllOneCase(String text, IntPredicate isThatCase) {
        return text.codePoints().anyMatch(isThatCase)
                && text.codePoints().filter(LetterCase::isCased).allMatch(isThatCase);
    }

    private static Object caseFold(Call call) {
        StringBuilder folded = new StringBuilder();
        LetterCase.map(call.text(), Mapping.UPPER)
                .codePoints()
                .forEach(c -> folded.append(LetterCase.map(Character.toString(c), Mapping.LOWER)));
        return call.likeSubject(folded.toString());
    }

    private static List<?> parts(Call call, List<String> parts) {
        call.rendering().spend(parts.size());
        return call.lazySubject() instanceof Markup
                ? parts.stream().map(Markup::new).toList()
                : parts;
    }

    private static Tuple partition(Call call, boolean fromEnd) {
        String separator = call.string(0);
        List<String> parts =
                fromEnd ? Strings.splitFromEnd(call.text(), separator, 1) : Strings.split(call.text(), separator, 1);
        if (parts.size() == 2) {
            parts.add(1, separator);
        } else {
            parts.addAll(fromEnd ? 0 : 1, List.of("", ""));
        }
        return Tuple.of(parts(call, parts).toArray());
    }

    private static boolean hasAffix(Call call, boolean atEnd) {
        for (Object choice : call.get(0) instanceof Tuple choices ? choices : Collections.singletonList(call.get(0))) {
            String affix = call.rendering().spendOn(Values.text(choice));
            String text;
            if (call.lazySubject() instanceof Rope rope && !call.has(1)) {
                text = atEnd ? rope.end(affix.length()) : rope.start(affix.length(), call.rendering());
            } else {
                text = window(call);
            }
            if (text != null && (atEnd ? text.endsWith(affix) : text.startsWith(affix))) {
                return true;
            }
        }
        return false;
    }

    private static Object removeAffix(Call call, boolean atEnd) {
        String text = Values.text(call.subject());
        String affix = call.string(0);
        if (atEnd) {
            return call.likeSubject(text.endsWith(affix) ? text.substring(0, text.length() - affix.length()) : text);
        }
        return call.likeSubject(text.startsWith(affix) ? text.substring(affix.length()) : text);
    }

    /** The part between the optional start and end arguments, or null if the start is past the end. */
    private static @Nullable String window(Call call) {
        String text = Values.text(call.subject());
        if (!call.has(1)) {
            return text;
        }
        CodePoints characters = call.rendering().codePoints(text);
        int from = position(call.get(1), characters.size(), 0);
        int to = Math.min(characters.size(), position(call.get(2), characters.size(), characters.size()));
        return from > to ? null : call.rendering().spendOn(characters.substring(from, to));
    }

    private static int position(@Nullable Object given, int size, int fallback) {
        int index = given == null ? fallback : Numbers.index(given);
        return index < 0 ? Math.max(0, index + size) : index;
    }

    private static long find(Call call, boolean fromEnd) {
        String target = call.string(0);
        String text = window(call);
        if (text == null) {
            return -1;
        }
        call.rendering().spendOn(text);
        int at = fromEnd ? text.lastIndexOf(target) : text.indexOf(target);
        int skipped = call.has(1) ? position(call.get(1), Values.length(call.subject(), call.rendering()), 0) : 0;
        return at < 0 ? -1 : skipped + text.codePointCount(0, at);
    }

    private static long found(long position) {
        if (position < 0) {
            throw new TemplateException("substring not found");
        }
        return position;
    }

    private static long count(Call call) {
        String target = call.string(0);
        String text = window(call);
        if (text == null) {
            return 0;
        }
        call.rendering().spendOn(text);
        if (target.isEmpty()) {
            return Strings.length(text) + 1L;
        }
        long count = 0;
        for (int at = text.indexOf(target); at >= 0; at = text.indexOf(target, at + target.length())) {
            count++;
        }
        return count;
    }

    /** Text that goes into the subject, which escapes it if it is markup. */
    private static String inserted(Call call, @Nullable Object value) {
        return call.lazySubject() instanceof Markup
                ? call.rendering().spendOn(Markup.escape(value).text())
                : Values.text(value);
    }

    private static Object join(Call call) {
        List<String> parts = new ArrayList<>();
        for (Object item : Values.list(call.get(0), call.rendering())) {
            parts.add(inserted(call, item));
        }
        return call.likeSubject(Strings.join(call.text(), parts));
    }

    private static Arguments namedBy(@Nullable Object mapping) {
        Map<String, @Nullable Object> named = new HashMap<>();
        Dicts.require(mapping).forEach((key, value) -> {
            if (key instanceof String name) {
                named.put(name, value);
            }
        });
        return new Arguments(List.of(), named);
    }

    private static String fill(Call call) {
        String fill = inserted(call, call.get(1, " "));
        if (Strings.length(fill) != 1) {
            throw new TemplateException("the fill must be exactly one character");
        }
        return fill;
    }

    private static Object zeroFill(Call call) {
        String text = call.text();
        int sign = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
        return call.likeSubject(
                text.substring(0, sign) + Strings.pad(text.substring(sign), call.integer(0, 0) - sign, "0", '>'));
    }

    private static Object expandTabs(Call call) {
        int tabSize = call.integer(0, 8);
        StringBuilder out = new StringBuilder();
        int column = 0;
        for (int c : call.text().codePoints().toArray()) {
            if (c == '\t') {
                int spaces = tabSize > 0 ? tabSize - column % tabSize : 0;
                Limits.checkText((long) out.length() + spaces);
                out.append(" ".repeat(spaces));
                column += spaces;
            } else {
                out.appendCodePoint(c);
                column = c == '\n' || c == '\r' ? 0 : column + 1;
            }
        }
        return call.likeSubject(out.toString());
    }

    private static boolean consistsOf(Call call, IntPredicate kind) {
        String text = call.text();
        return !text.isEmpty() && text.codePoints().allMatch(kind);
    }

    /** Decimal digits, and raised, lowered and circled ones. */
    @SuppressWarnings("CharacterGetNumericValue") // Asked only about numbers, never letters.
    private static boolean isDigit(int c) {
        int value = Character.getNumericValue(c);
        return Character.isDigit(c) || (Character.getType(c) == Character.OTHER_NUMBER && value >= 0 && value <= 9);
    }

    private static boolean isNumeric(int c) {
        int type = Character.getType(c);
        return Character.isDigit(c) || type == Character.OTHER_NUMBER || type == Character.LETTER_NUMBER;
    }

    private static boolean isTitle(String text) {
        boolean inWord = false;
        for (int c : text.codePoints().toArray()) {
            if (LetterCase.isCased(c) && Character.isLowerCase(c) != inWord) {
                return false;
            }
            inWord = LetterCase.isCased(c);
        }
        return text.codePoints().anyMatch(LetterCase::isCased);
    }
}
