package io.warmpath.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpTrailers;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProtocolConfiguration;
import io.envoyproxy.envoy.service.ext_proc.v3.StreamedBodyResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.SteeringHeaders;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Speaks to the jar directly: as probes and tools do, and as Envoy does only rarely. */
@ExtendWith(Shared.class)
class GrpcIT {
    private static final ByteString BODY = ByteString.copyFromUtf8(OnScriptedWorkers.chatOfBytes(1_100_000));

    private Deployment deployment;
    private Grpc processor;

    @BeforeEach
    void connect(OnScriptedWorkers.Stack stack) {
        deployment = stack.deployment;
        processor = new Grpc(deployment.server().ports().extProc());
    }

    @AfterEach
    void leaveClean() throws Exception {
        processor.close();
        deployment.assertLeftClean();
    }

    @Test
    void bothPortsAnswerHealthChecksUnderEveryName() {
        try (Grpc health = new Grpc(deployment.server().ports().health())) {
            for (Grpc port : List.of(processor, health)) {
                assertThat(List.of("", "liveness", "readiness", ExternalProcessorGrpc.SERVICE_NAME))
                        .map(port::status)
                        .containsOnly(ServingStatus.SERVING);
            }
        }
    }

    @Test
    void reflectionListsAndDescribesTheProcessor() throws Exception {
        var reflection = processor.open(ServerReflectionGrpc.getServerReflectionInfoMethod());

        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());
        assertThat(reflection.read().getListServicesResponse().getServiceList())
                .map(ServiceResponse::getName)
                .contains(ExternalProcessorGrpc.SERVICE_NAME, "grpc.health.v1.Health");

        reflection.write(ServerReflectionRequest.newBuilder()
                .setFileContainingSymbol(ExternalProcessorGrpc.SERVICE_NAME)
                .build());
        assertThat(reflection
                        .read()
                        .getFileDescriptorResponse()
                        .getFileDescriptorProto(0)
                        .toStringUtf8())
                .contains("ProcessingRequest");
    }

    @Test
    void aRepeatedLastChunkIsIgnored() throws Exception {
        ByteString tail = BODY.substring(1_000_000);

        List<ProcessingResponse> replies =
                duplex(chunk(BODY.substring(0, 1_000_000), false), chunk(tail, true), chunk(tail, true));

        assertThat(echo(replies).equals(BODY)).as("the body, once").isTrue();
        assertThat(replies)
                .map(GrpcIT::echoed)
                .filteredOn(StreamedBodyResponse::getEndOfStream)
                .hasSize(1);
        assertThat(replies)
                .map(GrpcIT::echoed)
                .allMatch(chunk -> chunk.getBody().size() < 64_000);
    }

    @Test
    void aBodyThatEndsWithTrailersIsEchoedBeforeThem() throws Exception {
        List<ProcessingResponse> replies = duplex(
                chunk(BODY, false),
                ProcessingRequest.newBuilder()
                        .setRequestTrailers(HttpTrailers.getDefaultInstance())
                        .build());

        assertThat(echo(replies).equals(BODY)).as("the body, once").isTrue();
        assertThat(replies).map(GrpcIT::echoed).noneMatch(StreamedBodyResponse::getEndOfStream);
        assertThat(replies.get(replies.size() - 1).hasRequestTrailers()).isTrue();
    }

    /** Sends a chat's headers and these messages, and returns every reply after the one that steers it. */
    private List<ProcessingResponse> duplex(ProcessingRequest... messages) throws Exception {
        var stream = processor.open(ExternalProcessorGrpc.getProcessMethod());
        HeaderValue.Builder path =
                HeaderValue.newBuilder().setKey(":path").setRawValue(ByteString.copyFromUtf8(Client.CHAT));
        stream.write(ProcessingRequest.newBuilder()
                .setProtocolConfig(
                        ProtocolConfiguration.newBuilder().setRequestBodyMode(BodySendMode.FULL_DUPLEX_STREAMED))
                .setRequestHeaders(HttpHeaders.newBuilder()
                        .setHeaders(HeaderMap.newBuilder().addHeaders(path)))
                .build());
        for (ProcessingRequest message : messages) {
            stream.write(message);
        }
        stream.halfClose();

        ProcessingResponse steering = stream.read();
        HeaderValue header = steering.getRequestHeaders()
                .getResponse()
                .getHeaderMutation()
                .getSetHeaders(0)
                .getHeader();
        assertThat(header.getKey()).isEqualTo(SteeringHeaders.DESTINATION);
        assertThat(steering.getDynamicMetadata()
                        .getFieldsOrThrow("envoy.lb")
                        .getStructValue()
                        .getFieldsOrThrow(SteeringHeaders.DESTINATION)
                        .getStringValue())
                .isEqualTo(header.getRawValue().toStringUtf8())
                .as("the destination for a streaming gateway that is not Envoy")
                .matches("127.0.0.1:\\d+");
        List<ProcessingResponse> replies = new ArrayList<>();
        while (stream.hasNext()) {
            replies.add(stream.read());
        }
        return replies;
    }

    private static ProcessingRequest chunk(ByteString bytes, boolean last) {
        return ProcessingRequest.newBuilder()
                .setRequestBody(HttpBody.newBuilder().setBody(bytes).setEndOfStream(last))
                .build();
    }

    private static StreamedBodyResponse echoed(ProcessingResponse reply) {
        return reply.getRequestBody().getResponse().getBodyMutation().getStreamedResponse();
    }

    private static ByteString echo(List<ProcessingResponse> replies) {
        return ByteString.copyFrom(
                replies.stream().map(reply -> echoed(reply).getBody()).toList());
    }
}
