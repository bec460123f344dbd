package io.warmpath.jinja.syntax;

import io.warmpath.jinja.python.Limits;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.syntax.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The parsers' position in the tokens, how deeply they are nested there, and the errors that they defer. */
final class TokenStream {
    /** Unknown filters and tests. Under a condition they fail only when reached; elsewhere the template is invalid. */
    final List<TemplateException> unknownNames = new ArrayList<>();

    private final List<Token> tokens;
    private int position;
    private int depth;

    TokenStream(List<Token> tokens) {
        this.tokens = tokens;
    }

    Token current() {
        return tokens.get(position);
    }

    Token following() {
        return tokens.get(Math.min(position + 1, tokens.size() - 1));
    }

    Token next() {
        Token token = current();
        if (token.kind() != Kind.END) {
            position++;
        }
        return token;
    }

    boolean at(Kind kind) {
        return current().kind() == kind;
    }

    boolean at(String word) {
        return current().is(word);
    }

    boolean skip(String word) {
        boolean found = at(word);
        if (found) {
            position++;
        }
        return found;
    }

    void expect(String word) {
        if (!skip(word)) {
            throw unexpected("'" + word + "'");
        }
    }

    String expect(Kind kind, String description) {
        if (!at(kind)) {
            throw unexpected(description);
        }
        return next().text();
    }

    String name() {
        return expect(Kind.NAME, "a name");
    }

    int position() {
        return position;
    }

    /** Runs a rule over earlier tokens, and comes back. */
    <T> T reread(int from, Supplier<T> rule) {
        int resume = position;
        position = from;
        T result = rule.get();
        position = resume;
        return result;
    }

    /** Whether the rest of the current tag ends with the keyword. */
    boolean tagEndsWith(String word) {
        int end = position;
        while (end < tokens.size() - 1 && tokens.get(end).kind() != Kind.TAG_END) {
            end++;
        }
        int last = tokens.get(end - 1).is(":") ? end - 2 : end - 1;
        return last >= position
                && tokens.get(last).is(word)
                && !tokens.get(last - 1).is(".");
    }

    /** Reads comma-separated items up to and including a closing bracket. A trailing comma is allowed. */
    void separated(String closing, Runnable item) {
        while (!skip(closing)) {
            item.run();
            if (!skip(",")) {
                expect(closing);
                return;
            }
        }
    }

    /** Counts one more level of the syntax tree, whose depth is the evaluator's stack depth. */
    void descend() {
        if (++depth > Limits.SYNTAX_DEPTH) {
            throw error("the template nests more than " + Limits.SYNTAX_DEPTH + " levels deep");
        }
    }

    /** Runs a rule one level down, and returns from all the levels it descends. */
    <T> T nested(Supplier<T> rule) {
        int outer = depth;
        descend();
        T result = rule.get();
        depth = outer;
        return result;
    }

    TemplateException unexpected(String expected) {
        return error("expected " + expected + " but found " + current().describe());
    }

    TemplateException error(String reason) {
        return new TemplateException(reason, current().line());
    }
}
