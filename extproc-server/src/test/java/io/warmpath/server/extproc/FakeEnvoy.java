package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpTrailers;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProtocolConfiguration;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Function;
import java.util.stream.Stream;

/** Envoy's end of one ext_proc stream. As gRPC does, it delivers a message only when the stream has asked for one. */
final class FakeEnvoy extends ServerCall<ProcessingRequest, ProcessingResponse> {
    final ProcessorStream stream;
    final List<ProcessingResponse> replies = new ArrayList<>();
    Status closedWith;

    private final ProtocolConfiguration modes;
    private final Queue<ProcessingRequest> undelivered = new ArrayDeque<>();
    private int wanted;
    private boolean writable = true;
    private boolean announced;

    FakeEnvoy(ProcessorContext context, BodySendMode mode) {
        modes = ProtocolConfiguration.newBuilder()
                .setRequestBodyMode(mode)
                .setResponseBodyMode(mode == BodySendMode.FULL_DUPLEX_STREAMED ? mode : BodySendMode.NONE)
                .build();
        stream = new ProcessorStream(context, StreamOptions.of(new Metadata()), this, ended -> {});
        stream.start();
    }

    /** As gateways other than Envoy, which do not say how they send bodies. */
    FakeEnvoy unannounced() {
        announced = true;
        return this;
    }

    FakeEnvoy requestHeaders(boolean endsStream, String... namesAndValues) {
        return send(ProcessingRequest.newBuilder().setRequestHeaders(headers(endsStream, namesAndValues)));
    }

    FakeEnvoy requestBody(String chunk, boolean last) {
        return send(ProcessingRequest.newBuilder().setRequestBody(body(chunk, last)));
    }

    FakeEnvoy requestTrailers() {
        return send(ProcessingRequest.newBuilder().setRequestTrailers(HttpTrailers.getDefaultInstance()));
    }

    FakeEnvoy responseHeaders(int status) {
        return send(
                ProcessingRequest.newBuilder().setResponseHeaders(headers(false, ":status", Integer.toString(status))));
    }

    FakeEnvoy responseBody(String chunk, boolean last) {
        return send(ProcessingRequest.newBuilder().setResponseBody(body(chunk, last)));
    }

    private static HttpHeaders.Builder headers(boolean endsStream, String... namesAndValues) {
        HttpHeaders.Builder headers = HttpHeaders.newBuilder().setEndOfStream(endsStream);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            headers.getHeadersBuilder()
                    .addHeaders(Steering.header(namesAndValues[i], namesAndValues[i + 1])
                            .getHeader());
        }
        return headers;
    }

    private static HttpBody.Builder body(String chunk, boolean last) {
        return HttpBody.newBuilder().setBody(ByteString.copyFromUtf8(chunk)).setEndOfStream(last);
    }

    private FakeEnvoy send(ProcessingRequest.Builder message) {
        undelivered.add((announced ? message : message.setProtocolConfig(modes)).build());
        announced = true;
        request(0);
        return this;
    }

    void setWritable(boolean writable) {
        this.writable = writable;
        stream.onReady();
    }

    int undelivered() {
        return undelivered.size();
    }

    ProcessingResponse lastReply() {
        return replies.get(replies.size() - 1);
    }

    /** The value that our replies gave a request header, or null. */
    String requestHeader(String name) {
        return replies.stream()
                .flatMap(reply -> Stream.of(
                        reply.getRequestHeaders().getResponse(),
                        reply.getRequestBody().getResponse()))
                .flatMap(response -> response.getHeaderMutation().getSetHeadersList().stream())
                .filter(header -> header.getHeader().getKey().equals(name))
                .map(header -> header.getHeader().getRawValue().toStringUtf8())
                .findFirst()
                .orElse(null);
    }

    /** The body that the worker would get, given what the client sent. */
    String forwardedBody(String sent) {
        if (modes.getRequestBodyMode() == BodySendMode.FULL_DUPLEX_STREAMED) {
            return echoed(ProcessingResponse::getRequestBody);
        }
        return replies.stream()
                .map(reply -> reply.getRequestBody().getResponse().getBodyMutation())
                .filter(BodyMutation::hasBody)
                .map(change -> change.getBody().toStringUtf8())
                .findFirst()
                .orElse(sent);
    }

    String echoed(Function<ProcessingResponse, BodyResponse> direction) {
        return replies.stream()
                .map(reply -> direction
                        .apply(reply)
                        .getResponse()
                        .getBodyMutation()
                        .getStreamedResponse()
                        .getBody())
                .reduce(ByteString.EMPTY, ByteString::concat)
                .toStringUtf8();
    }

    /** The status of the answer that we gave in a worker's place, or 0. */
    int localStatus() {
        return replies.isEmpty()
                ? 0
                : lastReply().getImmediateResponse().getStatus().getCodeValue();
    }

    String reason() {
        return replies.stream()
                .filter(ProcessingResponse::hasDynamicMetadata)
                .map(reply -> reply.getDynamicMetadata()
                        .getFieldsOrThrow("envoy.lb")
                        .getStructValue()
                        .getFieldsOrThrow("warmpath")
                        .getStructValue()
                        .getFieldsOrThrow("reason")
                        .getStringValue())
                .findFirst()
                .orElse(null);
    }

    @Override
    public void request(int messages) {
        wanted += messages;
        while (wanted > 0 && !undelivered.isEmpty()) {
            wanted--;
            stream.onMessage(undelivered.remove());
        }
    }

    @Override
    public void sendHeaders(Metadata headers) {}

    @Override
    public void sendMessage(ProcessingResponse reply) {
        assertThat(closedWith).as("the status before a reply").isNull();
        replies.add(reply);
    }

    @Override
    public boolean isReady() {
        return writable;
    }

    @Override
    public void close(Status status, Metadata trailers) {
        closedWith = status;
    }

    @Override
    public boolean isCancelled() {
        return false;
    }

    @Override
    public MethodDescriptor<ProcessingRequest, ProcessingResponse> getMethodDescriptor() {
        return ExternalProcessorGrpc.getProcessMethod();
    }
}
