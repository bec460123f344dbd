package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.index.approximate.ApproximateIndex;
import io.warmpath.index.approximate.InFlightIndex;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * What we have sent to each worker, as opposed to what its events say. Guarded by the placement lock, which is this
 * object's monitor.
 *
 * <p>A prompt is provisional from its placement, so that a burst of siblings stays together and an error can undo it.
 * Once accepted, it passes to the sent index if no event will ever confirm it. Otherwise it stays provisional until
 * events confirm it, or until shortly after its request ends.
 */
final class Ledger {
    /** How late an event may be. */
    private static final long EVENT_LAG_NANOS = Duration.ofSeconds(2).toNanos();

    /** What was sent under another incarnation or mode says nothing about the cache now. */
    private record Era(Worker worker, int incarnation, Mode mode) {}

    private record Lingering(InFlightIndex.Entry entry, Worker worker, long lastKey, long untilNanos) {}

    private final InFlightIndex provisional = new InFlightIndex();
    private final InFlightIndex running = new InFlightIndex();
    private final ApproximateIndex sent = new ApproximateIndex();
    private final Map<Integer, Era> eraBySlot = new HashMap<>();
    private final Queue<Lingering> lingering = new ArrayDeque<>();
    private long placements;

    /** Drops what has ceased to be true. Call before reading. */
    void refresh(Roster roster, long nowNanos) {
        // Requests whose events are late are few, and their confirmation usually comes in order.
        for (Lingering oldest = lingering.peek();
                oldest != null && isOver(oldest, nowNanos);
                oldest = lingering.peek()) {
            lingering.remove().entry().remove();
        }
        for (int i = 0; i < roster.size() && !roster.reconciled; i++) {
            Worker worker = roster.get(i);
            Era era = eraBySlot.get(worker.slot());
            if (era == null
                    || era.worker() != worker
                    || era.incarnation() != worker.incarnation()
                    || era.mode() != roster.mode(i)) {
                eraBySlot.put(worker.slot(), new Era(worker, worker.incarnation(), roster.mode(i)));
                sent.forget(worker.slot());
            }
        }
        roster.reconciled = true;
    }

    private static boolean isOver(Lingering prompt, long nowNanos) {
        return nowNanos - prompt.untilNanos() >= 0 || prompt.worker().blocks().holds(prompt.lastKey());
    }

    void match(PromptBlocks ticket, int[] inProvisional, int[] inSent, int[] inRunning, int[] sharers) {
        provisional.match(ticket.keys(), inProvisional);
        sent.match(ticket.keys(), inSent);
        running.match(ticket.keys(), inRunning, sharers);
    }

    /** The ticket, or one without keys if open requests already hold too many. */
    PromptBlocks affordable(PromptBlocks ticket) {
        return running.hasRoomFor(ticket.keys().length) ? ticket : ticket.withoutKeys();
    }

    long nextPlacement() {
        return ++placements;
    }

    long sentKeys(Worker worker) {
        return sent.keysHeldBy(worker.slot());
    }

    /** Counts a prompt's blocks as pinned on the worker, until the result is run under the lock. */
    Runnable pin(Worker worker, PromptBlocks ticket) {
        if (ticket.keys().length == 0) {
            return () -> {};
        }
        InFlightIndex.Entry entry = running.add(worker.slot(), ticket.keys(), ticket.keys().length);
        double tokensPerKey = ticket.tokensPerKey();
        Runnable recount = () -> worker.load().pinned(running.keysHeldBy(worker.slot()) * tokensPerKey);
        recount.run();
        return () -> {
            entry.remove();
            recount.run();
        };
    }

    long tailAgeNanos(Worker worker) {
        return sent.tailAgeNanos(worker.slot());
    }

    InFlightIndex.Entry addProvisional(Worker worker, PromptBlocks ticket) {
        return provisional.add(worker.slot(), ticket.keys(), ticket.keys().length);
    }

    void addSent(Worker worker, PromptBlocks ticket, long nowNanos) {
        int capacityKeys = (int) Math.min(Integer.MAX_VALUE, worker.capacityTokens() / ticket.tokensPerKey());
        sent.record(worker.slot(), ticket.keys(), Math.max(1, capacityKeys), nowNanos);
    }

    /** Keeps the entry of an ended request for as long as its events may be on their way. */
    void linger(InFlightIndex.Entry entry, Worker worker, long lastKey, long nowNanos) {
        lingering.add(new Lingering(entry, worker, lastKey, nowNanos + EVENT_LAG_NANOS));
    }
}
