package io.warmpath.stages;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Request bodies for the benchmarks, made of this project's own source. */
final class Texts {
    private Texts() {}

    static String source() throws IOException {
        StringBuilder all = new StringBuilder();
        try (Stream<Path> walk = Files.walk(Assets.root().resolve("routing-logic/src"))) {
            for (Path file : walk.filter(path -> path.toString().endsWith(".java"))
                    .sorted()
                    .toList()) {
                all.append(Files.readString(file));
            }
        }
        return all.toString();
    }

    /** Messages of 4 KB. */
    static List<Map<String, String>> messages(int kilobytes) throws IOException {
        String source = source();
        return IntStream.range(0, kilobytes / 4)
                .mapToObj(i -> Map.of(
                        "role",
                        i % 2 == 0 ? "user" : "assistant",
                        "content",
                        source.substring(i * 4000, (i + 1) * 4000)))
                .toList();
    }
}
