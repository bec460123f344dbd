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

    // The prompt's tokens could not be had. The request is compared as text if it can be read, and else placed by load.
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

    /** No worker is known to be healthy, or to serve the model. Without a placement, pass the request on unsteered. */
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
    UNKNOWN_POOL,
    /** No worker lists the model, but it may be an adapter that the chosen worker loads. Placed by load. */
    UNLISTED_MODEL,
    /** Refuse with 400: salts are required, and this body cannot take one. */
    UNSALTABLE,
    /** Refuse with 503: the body had to be read, for its model or its salt, and there was no room in time. */
    ROUTER_BUSY,
    /** The gateway sends bodies in a mode in which they cannot be read before routing. Placed by load. */
    UNSUPPORTED_BODY_MODE,
    /** The stream ended before the decision: the client left, or the gateway stopped waiting. */
    UNDECIDED,
    /** Only a worker could tokenize the prompt, and the client lacks the workers' key. Placed by load. */
    UNAUTHENTICATED,
    /** Refuse with 503: the decode worker cannot do without a prefill worker, and those that were tried failed. */
    PREFILL_FAILED,
    /** Refuse with 400: an engine could read this body and we cannot, so it might name a host to transfer from. */
    UNCHECKABLE;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The name in headers and metrics. */
    public String label() {
        return label;
    }
}
