package io.warmpath.server.engine.events;

import java.io.IOException;

/** An event that is skipped. The message names the cause and never quotes the event. */
sealed class BadEventException extends IOException {
    private static final long serialVersionUID = 1;

    BadEventException(String cause) {
        super(cause);
    }

    /** The event passes a limit, as opposed to being undecodable. */
    static final class Oversized extends BadEventException {
        private static final long serialVersionUID = 1;

        Oversized(String cause) {
            super(cause);
        }
    }
}
