package io.warmpath.simulation.grid;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Values that are slow to find, kept in a file as lines of a key, a tab and a value. The last line of a key wins. */
final class KeptLines {
    private final Path file;
    private final Map<String, String> values = new ConcurrentHashMap<>();

    KeptLines(Path file) throws IOException {
        this.file = file;
        if (Files.exists(file)) {
            for (String line : Files.readAllLines(file)) {
                String[] parts = line.split("\t", 2);
                values.put(parts[0], parts[1]);
            }
        }
    }

    String get(String key, Supplier<String> find) {
        String kept = values.get(key);
        return kept != null ? kept : put(key, find.get());
    }

    synchronized String put(String key, String value) {
        try {
            Files.writeString(file, key + "\t" + value + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        values.put(key, value);
        return value;
    }
}
