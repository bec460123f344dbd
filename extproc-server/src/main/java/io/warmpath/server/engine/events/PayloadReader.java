package io.warmpath.server.engine.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hashing;
import java.io.IOException;
import org.msgpack.core.MessageFormat;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueType;

/** Reads msgpack from an array, never allocating for a length that the array could not hold. */
final class PayloadReader {
    private static final int MAX_STRING_BYTES = 1 << 16;

    private final byte[] payload;
    private final int start;
    private final MessageUnpacker in;

    PayloadReader(byte[] payload, int start) {
        this.payload = payload;
        this.start = start;
        this.in = MessagePack.newDefaultUnpacker(payload, start, payload.length - start);
    }

    /** Another reader of the same payload. */
    PayloadReader at(int position) {
        return new PayloadReader(payload, position);
    }

    int position() {
        return start + (int) in.getTotalReadBytes();
    }

    boolean nextIs(ValueType type) throws IOException {
        return in.getNextFormat().getValueType() == type;
    }

    boolean skipNil() throws IOException {
        return in.tryUnpackNil();
    }

    int arrayLength() throws IOException {
        return fitting(in.unpackArrayHeader());
    }

    int mapSize() throws IOException {
        return fitting(in.unpackMapHeader());
    }

    int smallInteger() throws IOException {
        return in.unpackInt();
    }

    /** The 64 bits of a signed or unsigned integer. */
    long integer() throws IOException {
        return in.getNextFormat() == MessageFormat.UINT64
                ? in.unpackBigInteger().longValue()
                : in.unpackLong();
    }

    String string() throws IOException {
        int length = fitting(in.unpackRawStringHeader());
        if (length > MAX_STRING_BYTES) {
            throw new BadEventException.Oversized("a string is longer than " + MAX_STRING_BYTES + " bytes");
        }
        return new String(in.readPayload(length), UTF_8);
    }

    /** An engine's block hash. A binary digest is cut to its last 64 bits, as vLLM does for integers. */
    long blockHash() throws IOException {
        if (nextIs(ValueType.INTEGER)) {
            return integer();
        }
        if (nextIs(ValueType.STRING)) {
            return digestOfNext();
        }
        long hash = 0;
        for (byte next : in.readPayload(fitting(in.unpackBinaryHeader()))) {
            hash = (hash << Byte.SIZE) | Byte.toUnsignedInt(next);
        }
        return hash;
    }

    /** Skips a value of any kind and returns a hash of its bytes. */
    long digestOfNext() throws IOException {
        int from = position();
        skip(1);
        return Hashing.komihash5_0().hashBytesToLong(payload, from, position() - from);
    }

    /** Skips values without recursion, however deeply they nest. */
    void skip(int values) throws IOException {
        for (long left = values; left > 0; left--) {
            switch (in.getNextFormat().getValueType()) {
                case ARRAY -> left += arrayLength();
                case MAP -> left += 2L * mapSize();
                default -> in.skipValue();
            }
        }
    }

    private int fitting(int length) throws BadEventException {
        if (length > payload.length - position()) {
            throw new BadEventException("a length runs past the end of the message");
        }
        return length;
    }
}
