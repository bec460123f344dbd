package io.warmpath.simulation.trace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineReaderTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 100})
    void everyLineEndingCountsOnceWhereverReadsEnd(int bytesPerRead) throws IOException {
        assertThat(lines("a\r\nb\rc\n\r\n\nd", bytesPerRead)).containsExactly("a", "b", "c", "", "", "d");
        assertThat(lines("a\r\n", bytesPerRead)).containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 100})
    void aLongLineIsCutAndTheNextIsWhole(int bytesPerRead) throws IOException {
        assertThat(lines("1234\n12345\r\n123456789\r\nab\n123456789", bytesPerRead))
                .containsExactly("1234", "12345", "12345", "ab", "12345");
    }

    private static List<String> lines(String text, int bytesPerRead) throws IOException {
        InputStream in = new ByteArrayInputStream(text.getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(length, bytesPerRead));
            }
        };
        LineReader reader = new LineReader(in, 4);
        List<String> lines = new ArrayList<>();
        for (byte[] line = reader.next(); line != null; line = reader.next()) {
            lines.add(new String(line, UTF_8));
        }
        return lines;
    }
}
