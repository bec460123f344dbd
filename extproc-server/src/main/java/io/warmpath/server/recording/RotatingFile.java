package io.warmpath.server.recording;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.hashing.RecordedBlocks;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A recording on disk: {@code FILE}, and the older parts {@code FILE.1} to {@code FILE.3}, each with up to a quarter of the
 * limit. Every part begins with a header and holds whole lines only. Not thread-safe.
 */
final class RotatingFile implements AutoCloseable {
    private static final int PARTS = 4;
    private static final byte[] OPENING = ("{\"" + RecordedBlocks.FORMAT_KEY + "\":").getBytes(UTF_8);

    private final Path file;
    private final long partBytes;
    private @Nullable FileChannel channel;
    private long size;
    private boolean wasChanged;

    /** Goes on after an earlier recording. Throws {@link InvalidSettingException} rather than touch any other file. */
    RotatingFile(Path file, long maxBytes) {
        this.file = file;
        this.partBytes = maxBytes / PARTS;
        try {
            for (int age = 0; age < PARTS; age++) {
                requireRecording(part(age));
            }
            open();
        } catch (NoSuchFileException e) {
            throw new InvalidSettingException(file + ": cannot record there, since its folder does not exist");
        } catch (IOException e) {
            throw new InvalidSettingException(file + ": cannot record there: " + e);
        }
    }

    private Path part(int age) {
        return age == 0 ? file : Path.of(file + "." + age);
    }

    private static void requireRecording(Path part) throws IOException {
        if (!Files.exists(part)) {
            return;
        }
        if (!Files.isRegularFile(part)) {
            throw new InvalidSettingException(part + ": cannot record there, since it is not a regular file");
        }
        try (InputStream in = Files.newInputStream(part)) {
            byte[] start = in.readNBytes(OPENING.length);
            if (!Arrays.equals(start, 0, start.length, OPENING, 0, start.length)) {
                throw new InvalidSettingException(part + ": exists and is not a recording; name another file");
            }
        }
    }

    private void open() throws IOException {
        FileChannel opened =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        try {
            if (opened.tryLock() == null) {
                throw new IOException("another server records to it; give each replica a file of its own");
            }
            size = endOfLastLine(opened);
            opened.truncate(size);
        } catch (IOException e) {
            opened.close();
            throw e;
        }
        channel = opened;
    }

    /** A crash or a full disk can leave part of a line. */
    private static long endOfLastLine(FileChannel opened) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate(1 << 16);
        for (long end = opened.size(); end > 0; end -= chunk.capacity()) {
            long start = Math.max(0, end - chunk.capacity());
            for (int i = opened.read(chunk.clear().limit((int) (end - start)), start) - 1; i >= 0; i--) {
                if (chunk.get(i) == '\n') {
                    return start + i + 1;
                }
            }
        }
        return 0;
    }

    /** Someone may take the file away, or empty it. Call before each batch of lines. */
    void detectExternalChange() {
        wasChanged |= file.toFile().length() != size || (size == 0 && !Files.exists(file));
    }

    /** Begins a new part if this many bytes would not fit. Returns whether the part is empty. */
    boolean makeRoomFor(int bytes) throws IOException {
        if (channel == null || wasChanged) {
            close();
            wasChanged = false;
            open();
        }
        if (size > 0 && size + bytes > partBytes) {
            close();
            for (int age = PARTS - 1; age > 0; age--) {
                if (Files.exists(part(age - 1))) {
                    Files.move(part(age - 1), part(age), StandardCopyOption.REPLACE_EXISTING);
                }
            }
            open();
        }
        return size == 0;
    }

    /** All of the lines or none. Call {@link #makeRoomFor} first. */
    void append(byte[] lines) throws IOException {
        FileChannel opened = Objects.requireNonNull(channel);
        ByteBuffer rest = ByteBuffer.wrap(lines);
        try {
            while (rest.hasRemaining()) {
                opened.write(rest, size + rest.position());
            }
        } catch (IOException e) {
            try (FileChannel failed = opened) {
                channel = null;
                failed.truncate(size);
            }
            throw e;
        }
        size += lines.length;
    }

    @Override
    public void close() throws IOException {
        FileChannel opened = channel;
        channel = null;
        if (opened != null) {
            opened.close();
        }
    }
}
