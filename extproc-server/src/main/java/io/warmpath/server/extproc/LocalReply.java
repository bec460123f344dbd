package io.warmpath.server.extproc;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.router.RoutingDecision;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An answer that we give in a worker's place, shaped so that OpenAI's and Anthropic's clients both understand it. */
record LocalReply(
        int status,
        String type,
        String code,
        String message,
        @Nullable Rejection rejection) {
    private static final int MAX_QUOTED_CHARACTERS = 256;
    private static final int NO_WORKER_RETRY_SECONDS = 10;

    private static final Map<Reason, LocalReply> BY_REASON = Map.of(
            Reason.UNSALTABLE,
            new LocalReply(
                    400,
                    "invalid_request_error",
                    "cache_salt_required",
                    "This request cannot be given its tenant's cache salt. Send uncompressed JSON to an API that takes one.",
                    null),
            Reason.ROUTER_BUSY,
            new LocalReply(
                    503, "server_error", "router_busy", "The router has no room to read this request now.", null),
            Reason.NO_HEALTHY_WORKER,
            new LocalReply(503, "server_error", "no_healthy_worker", "No healthy worker can take this request.", null),
            Reason.PREFILL_FAILED,
            new LocalReply(
                    503,
                    "server_error",
                    "prefill_failed",
                    "No prefill worker could compute this request's prompt.",
                    null),
            Reason.UNCHECKABLE,
            new LocalReply(
                    400,
                    "invalid_request_error",
                    "unreadable_body",
                    "The body must be JSON in UTF-8, and within the router's limits on nesting and size.",
                    null),
            Reason.TOO_LARGE,
            new LocalReply(413, "invalid_request_error", "request_too_large", "The request body is too large.", null),
            Reason.UNKNOWN_CLASS,
            new LocalReply(
                    400,
                    "invalid_request_error",
                    "unknown_policy_class",
                    "The requested policy class does not exist.",
                    null));

    static LocalReply of(Reason why) {
        return Objects.requireNonNull(BY_REASON.get(why));
    }

    /** The decode worker may not find the same fault, and would then wait for a prefill that never comes. */
    static LocalReply refusedByPrefiller(int status, String answer) {
        return new LocalReply(
                status,
                "invalid_request_error",
                "prefill_refused",
                "The prefill worker refused this request: " + Ascii.truncate(answer, 4 * MAX_QUOTED_CHARACTERS, "..."),
                null);
    }

    /** For a decision whose outcome is to refuse. */
    static LocalReply of(RoutingDecision decision, int rejectStatus) {
        if (decision.reason() == Reason.UNKNOWN_MODEL) {
            String name = Ascii.truncate(decision.unknownModel(), MAX_QUOTED_CHARACTERS, "...");
            return new LocalReply(
                    404,
                    "invalid_request_error",
                    "model_not_found",
                    "No worker serves the model `" + name + "`.",
                    null);
        }
        Rejection rejection = decision.rejection();
        if (rejection == null) {
            return of(decision.reason());
        }
        String cause = switch (rejection.kind()) {
            case WAIT_MS -> "no worker came free within " + rejection.limit() + " ms";
            case FIRST_TOKEN_MS -> "its first token is not expected within its goal of " + rejection.limit() + " ms";
            case SHUTDOWN -> "the router is stopping";
            case QUEUED_BYTES -> "there is no memory left to wait in";
            case REQUESTS, RAW_ISL_TOKENS, CACHED_TOKENS ->
                "its queue's limit of " + rejection.limit() + " "
                        + rejection.kind().label() + " is reached";
        };
        return new LocalReply(
                rejectStatus,
                rejectStatus == 429 ? "rate_limit_error" : "overloaded_error",
                switch (rejection.kind()) {
                    case WAIT_MS -> "queue_timeout";
                    case FIRST_TOKEN_MS -> "first_token_goal";
                    default -> "queue_full";
                },
                "The workers are too busy for policy class '" + rejection.policyClass() + "', and " + cause + ".",
                rejection);
    }

    ProcessingResponse.Builder reply(HeaderMutation extraHeaders, boolean toBrowser) {
        HeaderMutation.Builder headers =
                toBrowser ? Replies.forAnyOrigin(extraHeaders.toBuilder()) : extraHeaders.toBuilder();
        ObjectNode body = JsonNodeFactory.instance.objectNode().put("type", "error");
        body.putObject("error")
                .put("message", message)
                .put("type", type)
                .putNull("param")
                .put("code", code);
        if (rejection != null) {
            headers.addSetHeaders(Steering.header("retry-after", Integer.toString(rejection.retryAfterSeconds())));
            body.putObject("details")
                    .put("policy_class", rejection.policyClass())
                    .put("limit_kind", rejection.kind().label())
                    .put("current", rejection.current())
                    .put("limit", rejection.limit());
        } else if (status == 503) {
            headers.addSetHeaders(Steering.header(
                    "retry-after", Integer.toString(code.equals("prefill_failed") ? 1 : NO_WORKER_RETRY_SECONDS)));
        }
        return Replies.immediate(status, body, headers, "warmpath_" + code);
    }
}
