package io.warmpath.simulation.trace;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.settings.InvalidSettingException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** The objects of a JSON Lines file, plain or gzipped. A fault is an {@link InvalidSettingException} naming its line. */
final class JsonLines implements AutoCloseable {
    private static final int MAX_LINE_BYTES = 256 << 20;
    private static final int BUFFER_BYTES = 1 << 16;
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            // As Python writes them. A field that we read then refuses them by its name.
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS.mappedFeature())
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

    private final Path file;
    private final InputStream in;
    private final LineReader lines;
    private long lineNumber;
    private boolean mayBeCutOff;
    private boolean wasCutOff;

    JsonLines(Path file) {
        this.file = file;
        try {
            this.in = isGzip(file)
                    ? new GZIPInputStream(Files.newInputStream(file), BUFFER_BYTES)
                    : Files.newInputStream(file);
        } catch (IOException e) {
            throw new InvalidSettingException(file + ": cannot be read: " + e);
        }
        this.lines = new LineReader(in, MAX_LINE_BYTES);
    }

    private static boolean isGzip(Path file) throws IOException {
        try (InputStream start = Files.newInputStream(file)) {
            return (start.read() | start.read() << 8) == GZIPInputStream.GZIP_MAGIC;
        }
    }

    /** From now on, a broken last line counts as the end. */
    void allowCutOffEnd() {
        mayBeCutOff = true;
    }

    boolean wasCutOff() {
        return wasCutOff;
    }

    /** Null at the end. */
    @Nullable
    Fields next() {
        try {
            for (byte[] line = readLine(); line != null; line = readLine()) {
                // Jackson skips a byte order mark, but only if something follows it.
                byte[] padded = Arrays.copyOf(line, line.length + 1);
                padded[line.length] = ' ';
                JsonNode row = JSON.readTree(padded);
                if (!row.isMissingNode()) {
                    return new Fields(row, place(), "");
                }
            }
            return null;
        } catch (IOException e) {
            if (mayBeCutOff && isAtEnd()) {
                wasCutOff = true;
                return null;
            }
            if (!(e instanceof JsonProcessingException notJson)) {
                throw new InvalidSettingException(place() + ": cannot be read: " + e.getMessage());
            }
            throw new InvalidSettingException(place() + ": expected one JSON object on each line: "
                    + Fields.printable(notJson.getOriginalMessage().replaceFirst(" \\(start marker.*", "")));
        }
    }

    private boolean isAtEnd() {
        try {
            return lines.next() == null;
        } catch (IOException e) {
            return e instanceof EOFException;
        }
    }

    private byte @Nullable [] readLine() throws IOException {
        lineNumber++;
        byte[] line = lines.next();
        if (line != null && line.length > MAX_LINE_BYTES) {
            throw new InvalidSettingException(place() + ": longer than " + (MAX_LINE_BYTES >> 20) + " MiB");
        }
        return line;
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
