package io.warmpath.jinja.syntax;

/** A word of template source. A string's text has its escapes resolved. */
record Token(Kind kind, String text, int line) {
    enum Kind {
        DATA,
        PRINT_BEGIN,
        PRINT_END,
        TAG_BEGIN,
        TAG_END,
        NAME,
        STRING,
        INTEGER,
        FLOAT,
        OPERATOR,
        END
    }

    /** Whether this is the given keyword or operator. */
    boolean is(String word) {
        return (kind == Kind.NAME || kind == Kind.OPERATOR) && text.equals(word);
    }

    String describe() {
        return switch (kind) {
            case END -> "the end of the template";
            case STRING -> "a string";
            case DATA -> "text";
            default -> "'" + text + "'";
        };
    }
}
