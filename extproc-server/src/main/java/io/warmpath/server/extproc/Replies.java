package io.warmpath.server.extproc;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HeadersResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ImmediateResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.StreamedBodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.TrailersResponse;
import io.envoyproxy.envoy.type.v3.HttpStatus;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The shapes of our messages to Envoy. */
final class Replies {
    static final ProcessingResponse REQUEST_HEADERS_STRIPPED =
            requestHeaders(Steering.STRIP).build();
    static final ProcessingResponse REQUEST_HEADERS_UNCHANGED =
            requestHeaders(HeaderMutation.getDefaultInstance()).build();
    static final ProcessingResponse REQUEST_BODY_UNCHANGED = requestBody(BodyResponse.getDefaultInstance());
    static final ProcessingResponse RESPONSE_BODY_UNCHANGED = responseBody(BodyResponse.getDefaultInstance());
    static final ProcessingResponse REQUEST_TRAILERS_UNCHANGED = ProcessingResponse.newBuilder()
            .setRequestTrailers(TrailersResponse.getDefaultInstance())
            .build();
    static final ProcessingResponse RESPONSE_TRAILERS_UNCHANGED = ProcessingResponse.newBuilder()
            .setResponseTrailers(TrailersResponse.getDefaultInstance())
            .build();

    /** Envoy asks for echoed chunks of under 64 KB. */
    private static final int ECHO_BYTES = 62_000;

    /** Our own timer must fire first, even after a long pause for garbage collection. */
    private static final Duration TIMER_MARGIN = Duration.ofSeconds(10);

    private Replies() {}

    /** Asks Envoy to wait this long for the reply to its last message. */
    static ProcessingResponse extendTimer(Duration longest) {
        ProcessingResponse.Builder reply = ProcessingResponse.newBuilder();
        reply.getOverrideMessageTimeoutBuilder()
                .setSeconds(longest.plus(TIMER_MARGIN).toSeconds());
        return reply.build();
    }

    static ProcessingResponse.Builder requestHeaders(HeaderMutation changes) {
        return ProcessingResponse.newBuilder()
                .setRequestHeaders(HeadersResponse.newBuilder().setResponse(common(changes)));
    }

    static ProcessingResponse.Builder responseHeaders(HeaderMutation changes) {
        return ProcessingResponse.newBuilder()
                .setResponseHeaders(HeadersResponse.newBuilder().setResponse(common(changes)));
    }

    /** @param edited null if the body stays as it is */
    static ProcessingResponse.Builder bufferedRequestBody(HeaderMutation changes, @Nullable ByteString edited) {
        CommonResponse.Builder response = common(changes);
        if (edited != null) {
            response.getBodyMutationBuilder().setBody(edited);
            response.getHeaderMutationBuilder()
                    .addSetHeaders(Steering.header("content-length", Integer.toString(edited.size())));
        }
        return ProcessingResponse.newBuilder()
                .setRequestBody(BodyResponse.newBuilder().setResponse(response));
    }

    /** An answer in a worker's place. Envoy logs the details. */
    static ProcessingResponse.Builder immediate(
            int status, JsonNode body, HeaderMutation.Builder headers, String details) {
        return ProcessingResponse.newBuilder()
                .setImmediateResponse(ImmediateResponse.newBuilder()
                        .setStatus(HttpStatus.newBuilder().setCodeValue(status))
                        .setHeaders(headers.addSetHeaders(Steering.header("content-type", "application/json")))
                        .setBody(ByteString.copyFromUtf8(body.toString()))
                        .setDetails(details));
    }

    /** Lets a web page read the answer. */
    static HeaderMutation.Builder forAnyOrigin(HeaderMutation.Builder headers) {
        return headers.addSetHeaders(Steering.header("access-control-allow-origin", "*"))
                .addSetHeaders(Steering.header("access-control-expose-headers", "retry-after"));
    }

    private static CommonResponse.Builder common(HeaderMutation changes) {
        return CommonResponse.newBuilder().setHeaderMutation(changes);
    }

    /**
     * An override must name both body modes, since an unset one means none. Asking for trailers keeps the stream, and so
     * the worker's load, until the response ends, on gateways that cannot be configured to.
     */
    static ProcessingMode bodyModes(BodySendMode request, BodySendMode response) {
        return ProcessingMode.newBuilder()
                .setRequestBodyMode(request)
                .setResponseBodyMode(response)
                .setResponseTrailerMode(ProcessingMode.HeaderSendMode.SEND)
                .build();
    }

    static void echoRequest(ByteString bytes, boolean last, Outbox outbox) {
        echo(bytes, last, chunk -> outbox.send(requestBody(chunk)));
    }

    static void echoResponse(ByteString bytes, boolean last, Outbox outbox) {
        echo(bytes, last, chunk -> outbox.send(responseBody(chunk)));
    }

    private static void echo(ByteString bytes, boolean last, Consumer<BodyResponse> out) {
        if (bytes.isEmpty() && !last) {
            return;
        }
        int from = 0;
        do {
            int to = Math.min(bytes.size(), from + ECHO_BYTES);
            StreamedBodyResponse.Builder chunk = StreamedBodyResponse.newBuilder()
                    .setBody(bytes.substring(from, to))
                    .setEndOfStream(last && to == bytes.size());
            out.accept(BodyResponse.newBuilder()
                    .setResponse(CommonResponse.newBuilder()
                            .setBodyMutation(BodyMutation.newBuilder().setStreamedResponse(chunk)))
                    .build());
            from = to;
        } while (from < bytes.size());
    }

    private static ProcessingResponse requestBody(BodyResponse body) {
        return ProcessingResponse.newBuilder().setRequestBody(body).build();
    }

    private static ProcessingResponse responseBody(BodyResponse body) {
        return ProcessingResponse.newBuilder().setResponseBody(body).build();
    }
}
