package io.warmpath.server.extproc;

import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The ExternalProcessor service, and its open streams. Thread-safe. */
public final class ProcessorService {
    /** Lets a typical echo go out in one batch. */
    private static final int WRITE_AHEAD_BYTES = 256 << 10;

    final ProcessorContext context;
    private final Set<ProcessorStream> open = ConcurrentHashMap.newKeySet();

    public ProcessorService(ProcessorContext context) {
        this.context = context;
    }

    ServerServiceDefinition definition() {
        MethodDescriptor<ProcessingRequest, ProcessingResponse> stock = ExternalProcessorGrpc.getProcessMethod();
        MethodDescriptor<ProcessingRequest, ProcessingResponse> process = stock.toBuilder(
                        new ZeroCopyMarshaller(), stock.getResponseMarshaller())
                .build();
        ServiceDescriptor service = ServiceDescriptor.newBuilder(ExternalProcessorGrpc.SERVICE_NAME)
                .setSchemaDescriptor(
                        ExternalProcessorGrpc.getServiceDescriptor().getSchemaDescriptor())
                .addMethod(process)
                .build();
        return ServerServiceDefinition.builder(service)
                .addMethod(process, this::open)
                .build();
    }

    private ProcessorStream open(ServerCall<ProcessingRequest, ProcessingResponse> call, Metadata headers) {
        call.setOnReadyThreshold(WRITE_AHEAD_BYTES);
        ProcessorStream stream = new ProcessorStream(context, StreamOptions.of(headers), call, open::remove);
        open.add(stream);
        ArrivalMeter.listen(stream::onBytes);
        stream.start();
        return stream;
    }

    public int openStreams() {
        return open.size();
    }

    void leaveUnneededStreams() {
        open.forEach(ProcessorStream::leaveIfUnneeded);
    }
}
