package io.warmpath.prompt;

import org.jspecify.annotations.Nullable;

/** A request whose prompt cannot be worked out. The message may quote the request: never log it. */
public final class UnreadableRequestException extends Exception {
    private static final long serialVersionUID = 1L;

    /** What was wrong. */
    public enum Kind {
        MALFORMED_JSON,
        /** Past the limit on nesting or on the number of values. */
        TOO_DEEP,
        INVALID_REQUEST,
        NO_TEMPLATE,
        TEMPLATE_ERROR,
        /** The prompt holds a lone surrogate, which no tokenizer accepts. */
        INVALID_TEXT
    }

    private final Kind kind;

    public UnreadableRequestException(Kind kind, @Nullable String message) {
        super(message, null, false, false);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
