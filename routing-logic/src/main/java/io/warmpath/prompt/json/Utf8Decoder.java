package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import org.jspecify.annotations.Nullable;

/**
 * Decodes UTF-8 strictly. Not thread-safe.
 *
 * <p>One curly quote in a long message sends {@code new String} through it byte by byte, allocating five times its
 * size. The JDK's decoder is vectorised for any run that is all ASCII, so it is fed short runs.
 */
final class Utf8Decoder {
    private static final int RUN_BYTES = 256;
    private static final int REUSED_CHARS = 1 << 17;

    private final CharsetDecoder decoder = UTF_8.newDecoder();
    private final CharBuffer reused = CharBuffer.allocate(REUSED_CHARS);

    /** Null if the bytes are not UTF-8. */
    @Nullable
    String decode(byte[] utf8, int length) {
        ByteBuffer in = ByteBuffer.wrap(utf8, 0, 0);
        CharBuffer out = length <= REUSED_CHARS ? reused.clear() : CharBuffer.allocate(length);
        while (in.limit() < length) {
            if (decoder.decode(in.limit(Math.min(length, in.limit() + RUN_BYTES)), out, false)
                    .isError()) {
                return null;
            }
        }
        return in.hasRemaining() ? null : new String(out.array(), 0, out.position());
    }
}
