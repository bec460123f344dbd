package io.warmpath.server.extproc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Lets large bodies in a few at a time, in order of arrival. Thread-safe.
 *
 * <p>Envoy's timer for a body starts when it queues that body on the connection. In a burst, all of them would wait there,
 * where we cannot see them or extend their timers, and would then take more memory than the budget has. Here a request waits
 * before it is asked for its body, which stays in Envoy.
 */
public final class BodyGate {
    /** Smaller bodies need no turn. */
    static final int SMALL_BYTES = 64 << 10;

    private static final long MAX_WINDOW_BYTES = 16 << 20;

    /** A client that uploads slowly leaves the window, so that it holds up nobody. */
    private static final long SILENT_TURN_NANOS = Duration.ofMillis(250).toNanos();

    private static final long LONGEST_TURN_NANOS = Duration.ofSeconds(5).toNanos();

    /** In a burst every upload is slow, and they end together. So those that have left the window are bounded too. */
    private static final int WINDOWS_OF_SLOW_BODIES = 3;

    /** One body's place, first in the line and then in the window. */
    final class Turn {
        private final long weight;
        private final Runnable onWaitOver;
        private Runnable cancelTimeout = () -> {};
        private long grantedAtNanos;
        private boolean slow;
        private volatile boolean arriving;
        private volatile boolean granted;
        private volatile boolean ended;
        private volatile Runnable cancelRepeat = () -> {};

        private Turn(long weight, Runnable onWaitOver) {
            this.weight = weight;
            this.onWaitOver = onWaitOver;
        }

        boolean isHeld() {
            synchronized (BodyGate.this) {
                return held.contains(this);
            }
        }

        /** Also if it has lapsed since. */
        boolean wasGranted() {
            return granted;
        }

        void bodyIsArriving() {
            arriving = true;
        }

        /** Runs the task on the timer's thread, a few times a second until the turn is ended. */
        void repeat(Runnable task) {
            cancelRepeat = time.schedule(SILENT_TURN_NANOS, () -> {
                if (!ended) {
                    task.run();
                    repeat(task);
                }
            });
        }

        /** Safe to repeat. */
        void end() {
            ended = true;
            cancelRepeat.run();
            leave(this);
        }
    }

    private final TimeSource time;
    private final long windowBytes;

    @GuardedBy("this")
    private final Set<Turn> waiting = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<Turn> held = new HashSet<>();

    @GuardedBy("this")
    private long heldBytes;

    @GuardedBy("this")
    private long slowBytes;

    @GuardedBy("this")
    private boolean watchesForLapses;

    public BodyGate(TimeSource time, long budgetBytes) {
        this.time = time;
        this.windowBytes = Math.min(MAX_WINDOW_BYTES, budgetBytes / BodyBuffer.COPIES_WHILE_ROUTED / 2);
    }

    /** Unless the turn is held at once, {@code onWaitOver} runs on the timer's thread when it is, or when patience ends. */
    synchronized Turn enter(long bytes, Duration patience, Runnable onWaitOver) {
        Turn turn = new Turn(Math.min(bytes, windowBytes / 2), onWaitOver);
        if (waiting.isEmpty() && hasRoomFor(turn)) {
            grant(turn);
        } else {
            waiting.add(turn);
            turn.cancelTimeout = time.schedule(patience.toNanos(), () -> giveUp(turn));
            watchForLapses();
        }
        return turn;
    }

    @GuardedBy("this")
    private boolean hasRoomFor(Turn turn) {
        return heldBytes + turn.weight <= windowBytes;
    }

    @GuardedBy("this")
    private void grant(Turn turn) {
        turn.grantedAtNanos = time.nanoTime();
        turn.granted = true;
        held.add(turn);
        heldBytes += turn.weight;
    }

    private void giveUp(Turn turn) {
        boolean waited;
        synchronized (this) {
            waited = waiting.remove(turn);
        }
        if (waited) {
            turn.onWaitOver.run();
        }
    }

    private synchronized void leave(Turn turn) {
        turn.cancelTimeout.run();
        waiting.remove(turn);
        if (held.remove(turn)) {
            heldBytes -= turn.slow ? 0 : turn.weight;
            slowBytes -= turn.slow ? turn.weight : 0;
        }
        admitWaiting();
    }

    @GuardedBy("this")
    private void admitWaiting() {
        for (Iterator<Turn> line = waiting.iterator(); line.hasNext(); ) {
            Turn next = line.next();
            if (!hasRoomFor(next)) {
                return;
            }
            line.remove();
            next.cancelTimeout.run();
            grant(next);
            // The caller holds its own stream's lock, and must not take another's.
            time.schedule(0, next.onWaitOver);
        }
    }

    @GuardedBy("this")
    private void watchForLapses() {
        if (!watchesForLapses && !waiting.isEmpty()) {
            watchesForLapses = true;
            time.schedule(SILENT_TURN_NANOS / 5, this::endLapsedTurns);
        }
    }

    private synchronized void endLapsedTurns() {
        long now = time.nanoTime();
        for (Turn turn : List.copyOf(held)) {
            long age = now - turn.grantedAtNanos;
            if (age > LONGEST_TURN_NANOS) {
                leave(turn);
            } else if (age > SILENT_TURN_NANOS
                    && !turn.arriving
                    && !turn.slow
                    && slowBytes + turn.weight <= WINDOWS_OF_SLOW_BODIES * windowBytes) {
                turn.slow = true;
                heldBytes -= turn.weight;
                slowBytes += turn.weight;
            }
        }
        admitWaiting();
        watchesForLapses = false;
        watchForLapses();
    }
}
