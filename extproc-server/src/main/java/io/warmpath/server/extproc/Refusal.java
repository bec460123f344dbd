package io.warmpath.server.extproc;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.ImmediateResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.type.v3.HttpStatus;
import io.warmpath.api.Reason;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An answer that we give in a worker's place, shaped as OpenAI's errors are. */
record Refusal(int status, String type, String code, String message) {
    private static final Map<Reason, Refusal> BY_REASON = Map.of(
            Reason.UNKNOWN_MODEL,
            new Refusal(404, "invalid_request_error", "model_not_found", "No worker serves the requested model."),
            Reason.NO_HEALTHY_WORKER,
            new Refusal(503, "server_error", "no_healthy_worker", "No healthy worker can take this request."),
            Reason.TOO_LARGE,
            new Refusal(413, "invalid_request_error", "request_too_large", "The request body is too large."));

    /** Null if a request with this reason goes on to a worker. */
    static @Nullable Refusal of(Reason reason) {
        return BY_REASON.get(reason);
    }

    ProcessingResponse reply(HeaderMutation extraHeaders) {
        ObjectNode body = JsonNodeFactory.instance.objectNode();
        body.putObject("error")
                .put("message", message)
                .put("type", type)
                .putNull("param")
                .put("code", code);
        return ProcessingResponse.newBuilder()
                .setImmediateResponse(ImmediateResponse.newBuilder()
                        .setStatus(HttpStatus.newBuilder().setCodeValue(status))
                        .setHeaders(extraHeaders.toBuilder()
                                .addSetHeaders(Steering.header("content-type", "application/json")))
                        .setBody(ByteString.copyFromUtf8(body.toString()))
                        .setDetails("warmpath_" + code))
                .build();
    }
}
