package io.warmpath.server.cli;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Splits bytes into lines at LF, CRLF or CR, holding no more of a line than a limit. */
final class InputLines {
    private static final byte[] BOM = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final InputStream in;
    private final int maxBytes;
    private final byte[] chunk = new byte[1 << 16];
    private int position;
    private int end;

    InputLines(InputStream in, int maxBytes) {
        this.in = in;
        this.maxBytes = maxBytes;
    }

    /** The next line that is not blank, or null at the end. One past the limit is cut to one byte more than it. */
    byte @Nullable [] next() throws IOException {
        byte[] line;
        do {
            line = nextOrBlank();
        } while (line != null && line.length <= maxBytes && isBlank(line));
        return line;
    }

    private static boolean isBlank(byte[] line) {
        boolean marked = Arrays.equals(line, 0, Math.min(line.length, BOM.length), BOM, 0, BOM.length);
        int i = marked ? BOM.length : 0;
        while (i < line.length && (line[i] == ' ' || line[i] == '\t')) {
            i++;
        }
        return i == line.length;
    }

    private byte @Nullable [] nextOrBlank() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        while (position < end || refill()) {
            int from = position;
            while (position < end && chunk[position] != '\n' && chunk[position] != '\r') {
                position++;
            }
            line.write(chunk, from, Math.min(position - from, maxBytes + 1 - line.size()));
            if (position < end) {
                position++;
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
