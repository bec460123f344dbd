package io.warmpath.e2e.harness;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** A gRPC client of one of Warmpath's ports. */
public final class Grpc implements AutoCloseable {
    private final ManagedChannel channel;

    public Grpc(InetSocketAddress address) {
        channel = NettyChannelBuilder.forAddress(address).usePlaintext().build();
    }

    public static boolean isListening(InetSocketAddress address) {
        try (Socket socket = new Socket()) {
            socket.connect(address);
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    public ServingStatus status(String service) {
        HealthCheckRequest request =
                HealthCheckRequest.newBuilder().setService(service).build();
        return ClientCalls.blockingUnaryCall(channel, HealthGrpc.getCheckMethod(), patiently(), request)
                .getStatus();
    }

    public <Q, R> BlockingClientCall<Q, R> open(MethodDescriptor<Q, R> method) {
        return ClientCalls.blockingBidiStreamingCall(channel, method, patiently());
    }

    private static CallOptions patiently() {
        return CallOptions.DEFAULT.withDeadlineAfter(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
