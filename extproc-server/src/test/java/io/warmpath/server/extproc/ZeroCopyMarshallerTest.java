package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import io.envoyproxy.envoy.config.core.v3.Metadata;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import org.junit.jupiter.api.Test;

class ZeroCopyMarshallerTest {
    private static final HttpBody CHUNK = HttpBody.newBuilder()
            .setBody(ByteString.copyFromUtf8("data"))
            .setEndOfStream(true)
            .build();
    private static final Metadata METADATA = Metadata.newBuilder()
            .putFilterMetadata("envoy.lb", Struct.getDefaultInstance())
            .build();
    private final ZeroCopyMarshaller wire = new ZeroCopyMarshaller();

    @Test
    void aResponsesChunkLosesItsMetadataAndNothingElse() {
        ProcessingRequest chunk = ProcessingRequest.newBuilder()
                .setResponseBody(CHUNK)
                .setObservabilityMode(true)
                .build();
        assertThat(sent(chunk)).isEqualTo(chunk);
        assertThat(sent(chunk.toBuilder().setMetadataContext(METADATA).build())).isEqualTo(chunk);
    }

    @Test
    void otherMessagesKeepTheirs() {
        ProcessingRequest body = ProcessingRequest.newBuilder()
                .setRequestBody(CHUNK)
                .setMetadataContext(METADATA)
                .build();
        assertThat(sent(body)).isEqualTo(body);
    }

    private ProcessingRequest sent(ProcessingRequest message) {
        return wire.parse(wire.stream(message));
    }
}
