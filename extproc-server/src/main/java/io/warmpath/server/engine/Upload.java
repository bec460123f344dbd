package io.warmpath.server.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** A body that is sent once, and let go of as it is sent. The JDK's client keeps a request until its answer ends. Thread-safe. */
public final class Upload implements Iterator<byte[]> {
    private static final int CHUNK_BYTES = 32 << 10;

    /** Completes when the connection has taken the last byte. */
    public final CompletableFuture<Boolean> sent = new CompletableFuture<>();

    private final long length;

    @GuardedBy("this")
    private final Queue<ByteBuffer> pieces;

    @GuardedBy("this")
    private long unsent;

    public Upload(List<ByteBuffer> pieces) {
        this.pieces = new ArrayDeque<>(pieces);
        this.length = pieces.stream().mapToLong(ByteBuffer::remaining).sum();
        this.unsent = length;
    }

    HttpRequest.BodyPublisher publisher() {
        return HttpRequest.BodyPublishers.fromPublisher(HttpRequest.BodyPublishers.ofByteArrays(() -> this), length);
    }

    @Override
    public synchronized boolean hasNext() {
        return unsent > 0;
    }

    @Override
    public byte[] next() {
        byte[] chunk = take();
        if (!hasNext()) {
            sent.complete(true);
        }
        return chunk;
    }

    private synchronized byte[] take() {
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(CHUNK_BYTES, unsent));
        while (chunk.hasRemaining()) {
            ByteBuffer piece = pieces.element();
            int count = Math.min(chunk.remaining(), piece.remaining());
            chunk.put(piece.slice(piece.position(), count));
            if (!piece.position(piece.position() + count).hasRemaining()) {
                pieces.remove();
            }
        }
        unsent -= chunk.capacity();
        return chunk.array();
    }
}
