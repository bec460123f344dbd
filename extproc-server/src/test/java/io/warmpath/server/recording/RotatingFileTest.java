package io.warmpath.server.recording;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RotatingFileTest {
    private static final String HEADER = "{\"warmpath_recording\":1}\n";

    @TempDir
    Path folder;

    private static void write(RotatingFile file, String line) throws IOException {
        file.detectExternalChange();
        if (file.makeRoomFor(line.length())) {
            file.append(HEADER.getBytes(UTF_8));
        }
        file.append(line.getBytes(UTF_8));
    }

    @Test
    void theNewestLinesStayWithinTheLimit() throws IOException {
        try (RotatingFile file = new RotatingFile(folder.resolve("r"), 4000)) {
            for (int i = 0; i < 2000; i++) {
                write(file, "%09d\n".formatted(i));
            }
        }

        List<Integer> kept = new ArrayList<>();
        for (String part : List.of("r.3", "r.2", "r.1", "r")) {
            assertThat(Files.readString(folder.resolve(part)))
                    .startsWith(HEADER)
                    .hasSizeLessThanOrEqualTo(1000);
            Files.readAllLines(folder.resolve(part)).stream()
                    .skip(1)
                    .map(Integer::valueOf)
                    .forEach(kept::add);
        }
        assertThat(folder.toFile().list()).hasSize(4);
        assertThat(kept)
                .hasSizeGreaterThan(290)
                .isEqualTo(IntStream.range(2000 - kept.size(), 2000).boxed().toList());
    }

    @Test
    void itGoesOnAfterACrashAndAfterItsFileIsTakenAway() throws IOException {
        Path path = Files.writeString(folder.resolve("r"), HEADER + "whole\nhal");
        try (RotatingFile file = new RotatingFile(path, 4000)) {
            write(file, "next\n");
            assertThat(Files.readString(Files.move(path, folder.resolve("kept"))))
                    .isEqualTo(HEADER + "whole\nnext\n");
            write(file, "lost\n");
            Files.writeString(path, "");
            write(file, "last\n");
        }

        assertThat(path).hasContent(HEADER + "last\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"r", "r.2"})
    void anotherFileIsLeftAlone(String name) throws IOException {
        Path other = Files.writeString(folder.resolve(name), "notes");

        assertThatThrownBy(() -> new RotatingFile(folder.resolve("r"), 4000))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining(name + ": exists and is not a recording");
        assertThat(other).hasContent("notes");
    }
}
