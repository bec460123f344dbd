package io.warmpath.simulation.grid;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.simulation.trace.TraceFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.GZIPInputStream;

/** The traces and rates that cells are made from, each read once. Thread-safe. */
final class GridFiles {
    final KeptLines rates = new KeptLines(Path.of("benchmarks/grid-rates.tsv"));

    private final Path traces;
    private final boolean heldOut;
    private final Map<Object, TraceFile> read = new ConcurrentHashMap<>();

    /** With {@code heldOut}, it plays the half of the sessions that no constant was fitted to. */
    GridFiles(Path traces, boolean heldOut) throws IOException {
        this.traces = traces;
        this.heldOut = heldOut;
    }

    TraceFile mooncake(String name) {
        return read.computeIfAbsent(name, unused -> new TraceFile(traces.resolve(name + "_trace.jsonl.gz")));
    }

    TraceFile sessions(SessionCell.Variant variant) {
        Duration maxPause = variant == SessionCell.Variant.PAUSED ? Duration.ofDays(1) : TraceFile.USUAL_MAX_PAUSE;
        return read.computeIfAbsent(variant, unused -> new TraceFile(writeHalf(variant), maxPause));
    }

    /** The halves go by the first prompt's length, which keeps two recordings of one session together. */
    private Path writeHalf(SessionCell.Variant variant) {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(traces.resolve("weka_sessions.jsonl.gz")))) {
            List<String> half = new ArrayList<>();
            for (ObjectNode session : new ObjectMapper()
                    .readerFor(ObjectNode.class)
                    .<ObjectNode>readValues(in)
                    .readAll()) {
                if (variant == SessionCell.Variant.PRIVATE) {
                    session.remove(List.of("tool_tokens", "system_tokens"));
                }
                if (session.at("/requests/0/in").intValue() % 2 == (heldOut ? 1 : 0)) {
                    half.add(session.toString());
                }
            }
            Path file = Files.createTempFile("sessions", ".jsonl");
            file.toFile().deleteOnExit();
            return Files.write(file, half);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
