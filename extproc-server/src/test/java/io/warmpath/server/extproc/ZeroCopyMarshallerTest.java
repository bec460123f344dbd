package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import org.junit.jupiter.api.Test;

class ZeroCopyMarshallerTest {
    private final ZeroCopyMarshaller marshaller = new ZeroCopyMarshaller();

    @Test
    void aBodyStaysInItsMessagesArray() {
        ProcessingRequest sent = ProcessingRequest.newBuilder()
                .setRequestBody(HttpBody.newBuilder().setBody(ByteString.copyFromUtf8("data")))
                .build();

        ProcessingRequest received = marshaller.parse(marshaller.stream(sent));

        assertThat(received).isEqualTo(sent);
        assertThat(ZeroCopyMarshaller.contiguous(received.getRequestBody().getBody())
                        .array())
                .isEqualTo(sent.toByteArray());
    }
}
