package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Python's string algorithms, where Java's differ. */
public final class Strings {
    private Strings() {}

    public static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    public static boolean isSpace(int c) {
        return c <= ' ' ? c >= 0x1c || (c >= '\t' && c <= '\r') : c == 0x85 || (c > 0x85 && Character.isSpaceChar(c));
    }

    public static boolean isPrintable(int c) {
        if (c < 0x80) {
            return c >= ' ' && c != 0x7f;
        }
        return switch (Character.getType(c)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.PRIVATE_USE,
                    Character.UNASSIGNED -> false;
            default -> !Character.isSpaceChar(c);
        };
    }

    /** Orders by code point, which puts surrogate pairs after all other units. */
    static int compare(String left, String right) {
        int common = Math.min(left.length(), right.length());
        for (int i = 0; i < common; i++) {
            if (left.charAt(i) != right.charAt(i)) {
                return Integer.compare(left.codePointAt(i), right.codePointAt(i));
            }
        }
        return Integer.compare(left.length(), right.length());
    }

    public static String repeat(String text, int times) {
        Limits.checkText((long) text.length() * times);
        return text.repeat(Math.max(0, times));
    }

    public static String strip(String text) {
        return strip(text, null, true, true);
    }

    /** Removes the given characters, or whitespace if there are none. */
    public static String strip(String text, @Nullable String characters, boolean atStart, boolean atEnd) {
        int from = 0;
        int to = text.length();
        while (atStart && from < to && isAmong(text.codePointAt(from), characters)) {
            from += Character.charCount(text.codePointAt(from));
        }
        while (atEnd && to > from && isAmong(text.codePointBefore(to), characters)) {
            to -= Character.charCount(text.codePointBefore(to));
        }
        return text.substring(from, to);
    }

    private static boolean isAmong(int c, @Nullable String characters) {
        return characters == null ? isSpace(c) : characters.indexOf(c) >= 0;
    }

    /** Splits at a separator, or at runs of whitespace if there is none. A negative maximum means no maximum. */
    public static List<String> split(String text, @Nullable String separator, int maxSplits) {
        if (separator == null) {
            return words(text, maxSplits);
        } else if (separator.isEmpty()) {
            throw new TemplateException("cannot split at an empty separator");
        }
        List<String> parts = new ArrayList<>();
        int from = 0;
        for (int at = text.indexOf(separator);
                at >= 0 && parts.size() != maxSplits;
                at = text.indexOf(separator, from)) {
            parts.add(text.substring(from, at));
            Limits.checkList(parts.size());
            from = at + separator.length();
        }
        parts.add(text.substring(from));
        return parts;
    }

    private static List<String> words(String text, int maxSplits) {
        List<String> words = new ArrayList<>();
        for (int from = 0; from < text.length(); from++) {
            if (!isSpace(text.charAt(from))) {
                int to = words.size() == maxSplits ? text.length() : from;
                while (to < text.length() && !isSpace(text.charAt(to))) {
                    to++;
                }
                words.add(text.substring(from, to));
                Limits.checkList(words.size());
                from = to;
            }
        }
        return words;
    }

    public static List<String> splitFromEnd(String text, @Nullable String separator, int maxSplits) {
        List<String> parts = split(reverse(text), separator == null ? null : reverse(separator), maxSplits);
        parts.replaceAll(Strings::reverse);
        Collections.reverse(parts);
        return parts;
    }

    public static String reverse(String text) {
        return new StringBuilder(text).reverse().toString();
    }

    public static List<String> lines(String text, boolean keepEnds) {
        List<String> lines = new ArrayList<>();
        int from = 0;
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            if ((c >= '\n' && c <= '\r') || (c >= 0x1c && c <= 0x1e) || c == 0x85 || c == 0x2028 || c == 0x2029) {
                int next = at + (text.startsWith("\r\n", at) ? 2 : 1);
                lines.add(text.substring(from, keepEnds ? next : at));
                Limits.checkList(lines.size());
                from = next;
                at = next - 1;
            }
        }
        if (from < text.length()) {
            lines.add(text.substring(from));
        }
        return lines;
    }

    public static String join(String separator, List<String> parts) {
        long length = (parts.size() - 1L) * separator.length();
        for (String part : parts) {
            length += part.length();
        }
        Limits.checkText(length);
        return parts.size() == 1 ? parts.get(0) : String.join(separator, parts);
    }

    /** A negative count replaces all. An empty target matches around every character. */
    public static String replace(String text, String target, String replacement, int count) {
        int at = text.indexOf(target);
        if (at < 0) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length());
        int copied = 0;
        for (int done = 0; at >= 0 && done != count; done++) {
            out.append(text.substring(copied, at)).append(replacement);
            Limits.checkText(out.length());
            copied = at + target.length();
            if (target.isEmpty()) {
                at = at < text.length() ? text.offsetByCodePoints(at, 1) : -1;
            } else {
                at = text.indexOf(target, copied);
            }
        }
        return out.append(text.substring(copied)).toString();
    }

    /** Pads to a width. The alignment is that of a format: {@code <}, {@code >} or {@code ^}. */
    public static String pad(String text, int width, String fill, char alignment) {
        int missing = Math.max(width, 0) - length(text);
        int before = alignment == '<' ? 0 : alignment == '>' ? missing : missing / 2;
        return missing <= 0 ? text : repeat(fill, before) + text + repeat(fill, missing - before);
    }

    /** Unlike a format, {@code center} puts the odd character first when the width is odd. */
    public static String center(String text, int width, String fill) {
        int missing = Math.max(width, 0) - length(text);
        return pad((missing > 0 && (missing & width & 1) == 1 ? fill : "") + text, width, fill, '^');
    }
}
