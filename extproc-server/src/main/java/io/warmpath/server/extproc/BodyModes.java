package io.warmpath.server.extproc;

import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;

/**
 * How the gateway sends one stream's bodies.
 *
 * @param announced whether it said, as every Envoy that we support does
 */
record BodyModes(BodySendMode request, BodySendMode response, boolean announced) {
    /** Other gateways speak the endpoint-picker protocol, in which bodies are always streamed. */
    static BodyModes announcedBy(ProcessingRequest first) {
        return first.hasProtocolConfig()
                ? new BodyModes(
                        first.getProtocolConfig().getRequestBodyMode(),
                        first.getProtocolConfig().getResponseBodyMode(),
                        true)
                : new BodyModes(BodySendMode.FULL_DUPLEX_STREAMED, BodySendMode.FULL_DUPLEX_STREAMED, false);
    }

    boolean buffersRequest() {
        return request == BodySendMode.BUFFERED || request == BodySendMode.BUFFERED_PARTIAL;
    }

    boolean echoesRequest() {
        return request == BodySendMode.FULL_DUPLEX_STREAMED;
    }

    boolean echoesResponse() {
        return response == BodySendMode.FULL_DUPLEX_STREAMED;
    }
}
