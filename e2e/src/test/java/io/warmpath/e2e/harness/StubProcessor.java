package io.warmpath.e2e.harness;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.service.ext_proc.v3.BodyResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.HeadersResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** Stands in for Warmpath in buffered mode, to name workers that Warmpath would name only by accident. */
public final class StubProcessor extends ExternalProcessorGrpc.ExternalProcessorImplBase implements AutoCloseable {
    private static final String NAMESPACE = "envoy.lb";
    private static final String DESTINATION = "x-gateway-destination-endpoint";

    private final InetSocketAddress address = Loopback.free();
    private final io.grpc.Server server;
    private volatile String destinations = "";
    private volatile String served = "";

    public StubProcessor() throws IOException {
        HealthStatusManager health = new HealthStatusManager();
        health.setStatus("readiness", ServingStatus.SERVING);
        server = NettyServerBuilder.forAddress(address)
                .addService(this)
                .addService(health.getHealthService())
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .build()
                .start();
    }

    /** Serves gRPC health too. */
    public InetSocketAddress address() {
        return address;
    }

    public void name(String... workers) {
        destinations = String.join(",", workers);
    }

    /** The worker that answered the last request, as Envoy reported it. */
    public String served() {
        return served;
    }

    @Override
    public StreamObserver<ProcessingRequest> process(StreamObserver<ProcessingResponse> replies) {
        return new StreamObserver<>() {
            @Override
            public void onNext(ProcessingRequest message) {
                replies.onNext(answer(message).build());
            }

            @Override
            public void onError(Throwable cancelled) {}

            @Override
            public void onCompleted() {
                replies.onCompleted();
            }
        };
    }

    private ProcessingResponse.Builder answer(ProcessingRequest message) {
        ProcessingResponse.Builder reply = ProcessingResponse.newBuilder();
        if (message.hasRequestHeaders()) {
            return reply.setRequestHeaders(HeadersResponse.getDefaultInstance());
        }
        if (message.hasRequestBody()) {
            Struct steering = struct(DESTINATION, Value.newBuilder().setStringValue(destinations));
            return reply.setRequestBody(BodyResponse.getDefaultInstance())
                    .setDynamicMetadata(struct(NAMESPACE, Value.newBuilder().setStructValue(steering)));
        }
        served = message.getAttributesOrDefault("envoy.filters.http.ext_proc", Struct.getDefaultInstance())
                .getFieldsOrDefault("upstream.address", Value.getDefaultInstance())
                .getStringValue();
        return reply.setResponseHeaders(HeadersResponse.getDefaultInstance());
    }

    private static Struct struct(String key, Value.Builder value) {
        return Struct.newBuilder().putFields(key, value.build()).build();
    }

    @Override
    public void close() {
        server.shutdownNow();
    }
}
