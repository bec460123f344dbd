package io.warmpath.prompt;

import io.warmpath.api.Reason;
import org.jspecify.annotations.Nullable;

/** A request whose prompt cannot be worked out. The message may quote the request: never log it. */
public final class UnreadableRequestException extends Exception {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    public UnreadableRequestException(Reason reason, @Nullable String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
