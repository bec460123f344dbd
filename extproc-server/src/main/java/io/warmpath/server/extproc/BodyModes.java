package io.warmpath.server.extproc;

import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;

/** How Envoy sends one stream's bodies. */
record BodyModes(BodySendMode request, BodySendMode response) {
    /** Envoy says from 1.34, which is also the first version to have duplex. */
    static BodyModes announcedBy(ProcessingRequest first) {
        return first.hasProtocolConfig()
                ? new BodyModes(
                        first.getProtocolConfig().getRequestBodyMode(),
                        first.getProtocolConfig().getResponseBodyMode())
                : new BodyModes(BodySendMode.BUFFERED, BodySendMode.NONE);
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
