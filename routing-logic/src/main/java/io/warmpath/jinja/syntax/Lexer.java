package io.warmpath.jinja.syntax;

import io.warmpath.jinja.python.Escapes;
import io.warmpath.jinja.python.Strings;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.syntax.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts source into tokens, applying whitespace control with {@code trim_blocks} and {@code lstrip_blocks} on. */
final class Lexer {
    private static final String SPACES = "[\\p{IsWhite_Space}\\x1c-\\x1f]*+";
    private static final String DIGITS = "\\d++(?:_\\d++)*+";
    private static final Pattern OPENING = Pattern.compile("\\{([{%#])([-+]?)");
    private static final Pattern RAW = Pattern.compile(SPACES + "raw" + SPACES + "(?:-%}" + SPACES + "|%})");
    private static final Pattern TAG_END = Pattern.compile("\\+%}|-%}" + SPACES + "|%}\n?");
    private static final Pattern PRINT_END = Pattern.compile("-}}" + SPACES + "|}}");
    private static final Pattern COMMENT_END = Pattern.compile("\\+#}|-#}" + SPACES + "|#}\n?");
    private static final Pattern RAW_END =
            Pattern.compile("\\{%([-+]?)" + SPACES + "endraw" + SPACES + "(?:" + TAG_END + ")");
    private static final Pattern FLOAT = Pattern.compile(
            "(?<!\\.)" + DIGITS + "(?:(?:\\." + DIGITS + ")?[eE][-+]?" + DIGITS + "|\\." + DIGITS + ")");
    private static final Pattern INTEGER =
            Pattern.compile("(?i)0b(?:_?[01])++|0o(?:_?[0-7])++|0x(?:_?[\\da-f])++|[1-9](?:_?\\d)*+|0(?:_?0)*+");
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{Nl}_][\\p{L}\\p{Nl}\\p{Nd}\\p{Mn}\\p{Mc}_]*+");
    private static final Pattern OPERATOR = Pattern.compile("//|\\*\\*|[=!<>]=|[-+/*%~\\[\\](){}<>=.:|,;]");

    private final String source;
    private final Matcher matcher;
    private final List<Token> tokens = new ArrayList<>();
    private int position;
    private int line = 1;

    private Lexer(String source) {
        this.source = source;
        this.matcher = OPENING.matcher(source).useTransparentBounds(true);
    }

    static List<Token> tokenize(String source) {
        String unix = source.replace("\r\n", "\n").replace('\r', '\n');
        Lexer lexer = new Lexer(unix.endsWith("\n") ? unix.substring(0, unix.length() - 1) : unix);
        try {
            lexer.readTemplate();
        } catch (TemplateException e) {
            throw e.at(lexer.line);
        }
        return lexer.tokens;
    }

    private void readTemplate() {
        while (ahead(OPENING).find()) {
            String kind = matcher.group(1);
            readData(matcher.group(2), !kind.equals("{"));
            if (kind.equals("{")) {
                tokens.add(new Token(Kind.PRINT_BEGIN, "{{", line));
                readCode(PRINT_END, Kind.PRINT_END, "}}");
            } else if (kind.equals("#")) {
                seek(COMMENT_END, "the comment is never closed");
                advanceTo(matcher.end());
            } else if (ahead(RAW).lookingAt()) {
                advanceTo(matcher.end());
                seek(RAW_END, "the raw block is never closed");
                readData(matcher.group(1), true);
            } else {
                tokens.add(new Token(Kind.TAG_BEGIN, "{%", line));
                readCode(TAG_END, Kind.TAG_END, "%}");
            }
        }
        addData(source.substring(position));
        advanceTo(source.length());
        tokens.add(new Token(Kind.END, "", line));
    }

    /** Takes the text before the delimiter just found, and moves past the delimiter. */
    private void readData(String sign, boolean stripsIndent) {
        String text = source.substring(position, matcher.start());
        if (sign.equals("-")) {
            text = Strings.strip(text, null, false, true);
        } else if (sign.isEmpty() && stripsIndent) {
            int lineStart = text.lastIndexOf('\n') + 1;
            boolean startsLine = lineStart > 0 || position == 0 || source.charAt(position - 1) == '\n';
            if (startsLine && Strings.strip(text.substring(lineStart)).isEmpty()) {
                text = text.substring(0, lineStart);
            }
        }
        addData(text);
        advanceTo(matcher.end());
    }

    private void addData(String text) {
        if (!text.isEmpty()) {
            tokens.add(new Token(Kind.DATA, text, line));
        }
    }

    private void readCode(Pattern end, Kind endKind, String endText) {
        int openBrackets = 0;
        while (position < source.length()) {
            char next = source.charAt(position);
            if (openBrackets == 0 && ahead(end).lookingAt()) {
                tokens.add(new Token(endKind, endText, line));
                advanceTo(matcher.end());
                return;
            } else if (Strings.isSpace(next)) {
                advanceTo(position + 1);
            } else if (next == '\'' || next == '"') {
                readString(next);
            } else if (read(OPERATOR, Kind.OPERATOR)) {
                openBrackets += "([{".indexOf(next) >= 0 ? 1 : ")]}".indexOf(next) >= 0 ? -1 : 0;
                if (openBrackets < 0) {
                    throw new TemplateException("unexpected '" + next + "'");
                }
            } else if (!read(FLOAT, Kind.FLOAT) && !read(INTEGER, Kind.INTEGER) && !read(NAME, Kind.NAME)) {
                throw new TemplateException("unexpected character '" + next + "'");
            }
        }
    }

    private void readString(char quote) {
        int end = position + 1;
        while (end < source.length() && source.charAt(end) != quote) {
            end += source.charAt(end) == '\\' ? 2 : 1;
        }
        if (end >= source.length()) {
            throw new TemplateException("the string is never closed");
        }
        tokens.add(new Token(Kind.STRING, Escapes.decode(source.substring(position + 1, end)), line));
        advanceTo(end + 1);
    }

    private boolean read(Pattern pattern, Kind kind) {
        if (!ahead(pattern).lookingAt()) {
            return false;
        }
        tokens.add(new Token(kind, matcher.group(), line));
        position = matcher.end();
        return true;
    }

    private void seek(Pattern pattern, String failure) {
        if (!ahead(pattern).find()) {
            throw new TemplateException(failure);
        }
    }

    private Matcher ahead(Pattern pattern) {
        return matcher.usePattern(pattern).region(position, source.length());
    }

    private void advanceTo(int end) {
        for (; position < end; position++) {
            if (source.charAt(position) == '\n') {
                line++;
            }
        }
    }
}
