package io.warmpath.api;

import java.util.Locale;

/** What is known about a worker's cache, best first. */
public enum Mode {
    /** The engine's KV events, plus what was just sent to it. */
    EVENTS,
    /** The tokens that were sent to it, aged out as its capacity would. */
    TOKENS,
    /** The same, over the text of the requests. */
    TEXT,
    /** The decision did not consult any cache. */
    NONE;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The name in headers and metrics. */
    public String label() {
        return label;
    }
}
