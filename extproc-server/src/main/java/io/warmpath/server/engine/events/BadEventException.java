package io.warmpath.server.engine.events;

import java.io.IOException;

/** An event that is skipped. The message names the cause and never quotes the event. */
final class BadEventException extends IOException {
    private static final long serialVersionUID = 1;

    private final boolean oversized;

    private BadEventException(String cause, boolean oversized) {
        super(cause);
        this.oversized = oversized;
    }

    static BadEventException undecodable(String cause) {
        return new BadEventException(cause, false);
    }

    static BadEventException oversized(String cause) {
        return new BadEventException(cause, true);
    }

    boolean isOversized() {
        return oversized;
    }
}
