package io.warmpath.simulation.trace;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.settings.InvalidSettingException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** The objects of a JSON Lines file, plain or gzipped. A fault is an {@link InvalidSettingException} naming its line. */
final class JsonLines implements AutoCloseable {
    private static final int MAX_LINE_BYTES = 256 << 20;
    private static final int BUFFER_BYTES = 1 << 16;
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

    private final Path file;
    private final InputStream in;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private int position;
    private int limit;
    private long lineNumber;

    JsonLines(Path file) {
        this.file = file;
        try {
            this.in = isGzip(file)
                    ? new GZIPInputStream(Files.newInputStream(file), BUFFER_BYTES)
                    : Files.newInputStream(file);
        } catch (IOException e) {
            throw new InvalidSettingException(file + ": cannot be read: " + e);
        }
    }

    private static boolean isGzip(Path file) throws IOException {
        try (InputStream start = Files.newInputStream(file)) {
            return (start.read() | start.read() << 8) == GZIPInputStream.GZIP_MAGIC;
        }
    }

    /** Null at the end. */
    @Nullable
    Fields next() {
        try {
            while (readLine()) {
                // Jackson skips a byte order mark, but only if something follows it.
                line.write(' ');
                JsonNode row = JSON.readTree(line.toByteArray());
                if (!row.isMissingNode()) {
                    return new Fields(row, place(), "");
                }
            }
            return null;
        } catch (JsonProcessingException e) {
            throw new InvalidSettingException(place() + ": expected one JSON object on each line: "
                    + Fields.printable(e.getOriginalMessage().replaceFirst(" \\(start marker.*", "")));
        } catch (IOException e) {
            throw new InvalidSettingException(place() + ": cannot be read: " + e.getMessage());
        }
    }

    private boolean readLine() throws IOException {
        line.reset();
        lineNumber++;
        while (position < limit || fill()) {
            int start = position;
            while (position < limit && buffer[position] != '\n' && buffer[position] != '\r') {
                position++;
            }
            if (line.size() + position - start > MAX_LINE_BYTES) {
                throw new InvalidSettingException(place() + ": longer than " + (MAX_LINE_BYTES >> 20) + " MiB");
            }
            line.write(buffer, start, position - start);
            if (position < limit) {
                boolean carriageReturn = buffer[position++] == '\r';
                if (carriageReturn && (position < limit || fill()) && buffer[position] == '\n') {
                    position++;
                }
                return true;
            }
        }
        return line.size() > 0;
    }

    private boolean fill() throws IOException {
        position = 0;
        limit = in.read(buffer);
        return limit > 0;
    }

    private String place() {
        return file + ", line " + lineNumber;
    }

    @Override
    public void close() {
        try {
            in.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
