package io.warmpath.server.runtime;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices that files have changed. It compares contents, since Kubernetes replaces a mounted file by swapping a link
 * above it, and waits until they have not changed for one period, so that it never reports half a write.
 */
public final class FileWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FileWatch.class);
    private static final Duration PERIOD = Duration.ofMillis(500);

    private final Periodic timer = new Periodic("watch");
    private final Supplier<List<Path>> files;
    private final Runnable onChange;
    private List<Optional<HashCode>> reported;
    private List<Optional<HashCode>> seen;

    public FileWatch(Supplier<List<Path>> files, Runnable onChange) {
        this.files = files;
        this.onChange = onChange;
        this.reported = digests();
        this.seen = reported;
        timer.start(PERIOD, PERIOD, LOG, "Applying a changed file failed", this::poll);
    }

    private void poll() {
        List<Optional<HashCode>> before = seen;
        seen = digests();
        if (seen.equals(before) && !seen.equals(reported)) {
            reported = seen;
            onChange.run();
        }
    }

    private List<Optional<HashCode>> digests() {
        return files.get().stream().map(FileWatch::digest).toList();
    }

    private static Optional<HashCode> digest(Path file) {
        try {
            return Optional.of(MoreFiles.asByteSource(file).hash(Hashing.murmur3_128()));
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        timer.close();
    }
}
