package io.warmpath.api;

import java.util.Locale;

/** Why a request went where it did. */
public enum Reason {
    /** The chosen worker holds a prefix of the prompt. */
    PREFIX,
    /** The prompt was understood, and the chosen worker holds none of it. */
    LOAD,
    /** The request refers to a response that this worker keeps. */
    STORED_RESPONSE,
    /** The request's session was last on this worker. */
    SESSION,
    /** Time ran out, so only the part of the prompt tokenized by then counted. */
    DEADLINE,

    // Placed by load, because the prompt could not be had.
    MALFORMED_JSON,
    TOO_DEEP,
    INVALID_REQUEST,
    INVALID_TEXT,
    NO_TEMPLATE,
    TEMPLATE_ERROR,
    WORKER_TOKENIZER_ERROR,
    UNKNOWN_PATH,
    NO_BODY,
    COMPRESSED,
    OVER_BUDGET,
    OVERLOADED,
    INTERNAL_ERROR,

    /** Too little is known about the workers to choose or refuse: pass the request on unsteered. */
    STALE_VIEW,
    /** Refuse with 404. */
    UNKNOWN_MODEL,
    /** Refuse with 503. */
    NO_HEALTHY_WORKER,
    /** Refuse with 413. */
    TOO_LARGE,
    /** Refuse with 400: the request asks for a policy class that there is not. */
    UNKNOWN_CLASS,
    /** Refuse as overloaded: its policy class turned it away. */
    REJECTED,

    /** The model had no worker, and the request waited for one. Placed by load. */
    AWAITED_WORKER,

    /** The route names a pool that there is not, or none where one is needed: pass the request on unsteered. */
    UNKNOWN_POOL;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The name in headers and metrics. */
    public String label() {
        return label;
    }
}
