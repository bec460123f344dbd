package io.warmpath.simulation.trace;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Splits bytes into lines at LF, CRLF or CR, and holds no more of a line than a limit. Not thread-safe. */
public final class LineReader {
    private final InputStream in;
    private final int maxBytes;
    private final byte[] chunk = new byte[1 << 16];
    private int position;
    private int end;
    private boolean afterCarriageReturn;
    private boolean skipsRestOfLine;

    public LineReader(InputStream in, int maxBytes) {
        this.in = in;
        this.maxBytes = maxBytes;
    }

    /** The next line, or null at the end. A line that is too long is returned at once, cut to the limit plus one byte. */
    public byte @Nullable [] next() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        while (position < end || refill()) {
            // The LF of a CRLF is skipped only now, since waiting for it would block on a terminal or a pipe.
            int from = afterCarriageReturn && chunk[position] == '\n' ? ++position : position;
            while (position < end && chunk[position] != '\n' && chunk[position] != '\r') {
                position++;
            }
            int length = position - from;
            boolean ended = position < end;
            afterCarriageReturn = ended && chunk[position++] == '\r';
            if (skipsRestOfLine) {
                skipsRestOfLine = !ended;
                continue;
            }
            line.write(chunk, from, Math.min(length, maxBytes + 1 - line.size()));
            if (ended || line.size() > maxBytes) {
                skipsRestOfLine = !ended;
                return line.toByteArray();
            }
        }
        return line.size() == 0 ? null : line.toByteArray();
    }

    private boolean refill() throws IOException {
        position = 0;
        end = in.read(chunk);
        return end > 0;
    }
}
