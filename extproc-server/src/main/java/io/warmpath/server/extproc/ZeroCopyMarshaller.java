package io.warmpath.server.extproc;

import com.google.protobuf.ByteOutput;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/**
 * Gets a body from the transport to the router in one copy. The stock marshaller makes three, and keeps a buffer per
 * thread that no budget covers.
 */
final class ZeroCopyMarshaller implements MethodDescriptor.Marshaller<ProcessingRequest> {
    @Override
    public InputStream stream(ProcessingRequest message) {
        return message.toByteString().newInput();
    }

    @Override
    public ProcessingRequest parse(InputStream message) {
        try {
            // The server accepts no compression, so the whole message is available.
            byte[] bytes = new byte[message.available()];
            message.readNBytes(bytes, 0, bytes.length);
            CodedInputStream input = UnsafeByteOperations.unsafeWrap(bytes, 0, withoutUnreadMetadata(bytes))
                    .newCodedInput();
            input.enableAliasing(true);
            return ProcessingRequest.parseFrom(input);
        } catch (IOException e) {
            throw Status.INTERNAL.withDescription("not a ProcessingRequest").asRuntimeException();
        }
    }

    /**
     * Envoy repeats its metadata with each chunk of a response, where it is never read and takes most of the parsing. If it
     * ends such a message, this returns the length before it.
     */
    private static int withoutUnreadMetadata(byte[] message) throws IOException {
        CodedInputStream input = CodedInputStream.newInstance(message);
        int first = input.readTag();
        if (WireFormat.getTagFieldNumber(first) != ProcessingRequest.RESPONSE_BODY_FIELD_NUMBER) {
            return message.length;
        }
        input.skipField(first);
        int bodyEnd = input.getTotalBytesRead();
        int second = input.readTag();
        boolean onlyMetadata = WireFormat.getTagFieldNumber(second) == ProcessingRequest.METADATA_CONTEXT_FIELD_NUMBER
                && input.skipField(second)
                && input.isAtEnd();
        return onlyMetadata ? bodyEnd : message.length;
    }

    /** The bytes in one array, which is their own if they already lie in one. */
    static ByteBuffer contiguous(ByteString bytes) {
        Gatherer gatherer = new Gatherer(bytes.size());
        try {
            UnsafeByteOperations.unsafeWriteTo(bytes, gatherer);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return gatherer.whole.flip().slice();
    }

    static ByteString view(ByteBuffer bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes.array(), bytes.arrayOffset(), bytes.remaining());
    }

    private static final class Gatherer extends ByteOutput {
        private final int size;
        private ByteBuffer whole = ByteBuffer.allocate(0);

        Gatherer(int size) {
            this.size = size;
        }

        @Override
        public void writeLazy(byte[] piece, int offset, int length) {
            if (length == size) {
                whole = ByteBuffer.wrap(piece, offset, length).slice().position(length);
            } else {
                write(piece, offset, length);
            }
        }

        @Override
        public void writeLazy(ByteBuffer piece) {
            write(piece);
        }

        @Override
        public void write(byte[] piece, int offset, int length) {
            write(ByteBuffer.wrap(piece, offset, length));
        }

        @Override
        public void write(byte piece) {
            write(new byte[] {piece}, 0, 1);
        }

        @Override
        public void write(ByteBuffer piece) {
            if (whole.capacity() < size) {
                whole = ByteBuffer.allocate(size);
            }
            whole.put(piece);
        }
    }
}
