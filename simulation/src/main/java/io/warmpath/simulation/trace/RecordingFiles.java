package io.warmpath.simulation.trace;

import io.warmpath.hashing.RecordedBlocks;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files of one or more replicas' recordings, with their older parts. They are read anew for each pass. */
final class RecordingFiles {
    private static final int OLDER_PARTS = 3;

    /** Hears each line of a pass, with the pool and model that it is about. */
    interface Visitor {
        default void header(String key, double conversationShare) {}

        default void fleet(Served served, Fields row) {}

        /** A request that a worker worked on. */
        void request(Served served, Fields row);

        /** Warmpath refused it, or it got a server's error. */
        default void unserved(Served served) {}

        default void cutOff(Path file) {}
    }

    record Served(String pool, String model) {
        @Override
        public String toString() {
            return Fields.printable(pool.equals("default") ? model : pool + "/" + model);
        }
    }

    private final Set<Path> files = new LinkedHashSet<>();

    RecordingFiles(List<Path> named) {
        Set<Path> seen = new HashSet<>();
        for (Path file : named) {
            TraceFile.requireRegular(file);
            Stream.concat(
                            Stream.of(file),
                            IntStream.rangeClosed(1, OLDER_PARTS).mapToObj(age -> Path.of(file + "." + age)))
                    .filter(part -> Files.isRegularFile(part)
                            && seen.add(part.toAbsolutePath().normalize()))
                    .forEach(files::add);
        }
    }

    static boolean isRecording(Path file) {
        Path older = Path.of(file + ".1");
        try (JsonLines lines = new JsonLines(file)) {
            Fields first = lines.next();
            // A crash can come between a new part's creation and its header.
            return first == null
                    ? Files.isRegularFile(older) && isRecording(older)
                    : first.has(RecordedBlocks.FORMAT_KEY);
        }
    }

    Set<Path> all() {
        return Collections.unmodifiableSet(files);
    }

    /** Leaves out the lines that were recorded at another share of the conversations, if one is given. */
    void read(Visitor visitor, @Nullable Double onlyShare) {
        for (Path file : files) {
            try (JsonLines lines = new JsonLines(file)) {
                Fields row = lines.next();
                if (row != null && !row.has(RecordedBlocks.FORMAT_KEY)) {
                    throw new InvalidSettingException(
                            file + ": not a recording of serve --record, and only those can be merged");
                }
                lines.allowCutOffEnd();
                double share = 1;
                for (; row != null; row = lines.next()) {
                    if (row.has(RecordedBlocks.FORMAT_KEY)) {
                        share = shareIn(row);
                        visitor.header(row.requiredName("key"), share);
                    } else if (onlyShare == null || onlyShare == share) {
                        visit(row, visitor);
                    }
                }
                if (lines.wasCutOff()) {
                    visitor.cutOff(file);
                }
            }
        }
    }

    private static double shareIn(Fields row) {
        long version = row.whole(RecordedBlocks.FORMAT_KEY, 1, Integer.MAX_VALUE);
        if (version > RecordedBlocks.FORMAT_VERSION) {
            throw row.fault(
                    RecordedBlocks.FORMAT_KEY,
                    "version " + version + " needs a later Warmpath; this one reads up to "
                            + RecordedBlocks.FORMAT_VERSION);
        }
        double share = row.time("conversation_share");
        if (share == 0 || share > 1) {
            throw row.fault("conversation_share", "expected a share above 0 and up to 1, not " + share);
        }
        return share;
    }

    private static void visit(Fields row, Visitor visitor) {
        Served served = new Served(row.requiredName("pool"), row.requiredName("model"));
        if (row.has("workers")) {
            visitor.fleet(served, row);
            return;
        }
        String outcome = row.requiredName("outcome").toLowerCase(Locale.ROOT);
        if (outcome.equals("refused") || outcome.equals("server_error")) {
            visitor.unserved(served);
        } else if (!outcome.equals("client_error") && row.has("worker") && row.tokens("prompt_tokens", 0) > 0) {
            visitor.request(served, row);
        }
    }
}
