package io.warmpath.server.extproc;

import java.util.concurrent.atomic.AtomicLong;

/** The memory that all requests together may take, on and off the heap. Thread-safe. */
public final class ByteBudget {
    private final long limit;
    private final AtomicLong held = new AtomicLong();

    public ByteBudget(long limit) {
        this.limit = limit;
    }

    public long held() {
        return held.get();
    }

    boolean hasRoomFor(long bytes) {
        return held.get() + bytes <= limit;
    }

    boolean tryTake(long bytes) {
        return held.getAndUpdate(now -> now + bytes <= limit ? now + bytes : now) + bytes <= limit;
    }

    void overdraw(long bytes) {
        held.addAndGet(bytes);
    }

    void giveBack(long bytes) {
        held.addAndGet(-bytes);
    }
}
