package io.warmpath.server.engine.events;

import io.warmpath.index.events.WorkerBlocks;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one engine's batches exactly once and in order, or else forgets its blocks. No sockets; one thread.
 *
 * <p>Engines mark neither restarts nor expired history. So every replay starts one batch back: if that batch returns
 * unchanged, this is the same engine and nothing is missing. Where continuity cannot be shown, a removal may have been
 * lost, so all the worker's blocks are forgotten; the index learns hot prefixes again from later stores.
 */
final class Sequencer {
    private static final Logger LOG = LoggerFactory.getLogger(Sequencer.class);

    /** An engine's replay socket queues this many messages and silently drops what does not fit. */
    private static final int ENGINE_QUEUE = 1000;

    private static final int MAX_FRUITLESS_REPLAYS = 3;
    private static final long NONE = -1;

    private final String workerName;
    private final WorkerBlocks blocks;
    private final boolean canReplay;
    private final EventStats counters;
    private final BatchDecoder decoder;
    private final Backlog backlog = new Backlog();
    private final History history = new History();

    private long lastLive = NONE;

    /** The live batch whose gap a replay was last asked to fill, so that no gap is asked for twice. */
    private long gapBefore = NONE;

    private boolean needsReplay;
    private int fruitlessReplays;
    private boolean hasWarnedOfReplay;

    /** Whether the current replay has yet to deliver its first batch, which shows if it continues our history. */
    private boolean awaitsFirstReply;

    private int repliesApplied;

    Sequencer(String workerName, WorkerBlocks blocks, boolean canReplay, EventStats counters) {
        this.workerName = workerName;
        this.blocks = blocks;
        this.canReplay = canReplay;
        this.counters = counters;
        this.decoder = new BatchDecoder(workerName, blocks, counters);
    }

    /** For any thread. */
    long backlogBytes() {
        return backlog.bytes();
    }

    /** The engine may have restarted. Only a replay can show that it did not. */
    void doubt() {
        backlog.clear();
        lastLive = NONE;
        gapBefore = NONE;
        if (canReplay) {
            needsReplay = true;
            fruitlessReplays = 0;
        } else {
            restart();
        }
    }

    /** The engine has restarted. */
    void restart() {
        if (!history.isEmpty()) {
            counters.restarts.incrementAndGet();
            LOG.info("{} has restarted, or may have; forgetting its cached blocks", workerName);
        }
        blocks.reset();
        history.startAt(0);
        lastLive = NONE;
    }

    void live(Batch batch) {
        if (!batch.isNumbered()) {
            counters.undecodable.incrementAndGet();
            return;
        }
        backlog.add(batch, counters.droppedBatches);
        drainBacklog();
    }

    /** While true, live batches wait, and the caller should keep starting replays. */
    boolean needsReplay() {
        return needsReplay;
    }

    /** The sequence number to ask for. Replies to earlier requests must not be passed on after this. */
    long beginReplay() {
        counters.replays.incrementAndGet();
        awaitsFirstReply = true;
        repliesApplied = 0;
        return history.isEmpty() ? history.next() : history.next() - 1;
    }

    /** Takes one message of the reply. False when the rest of it, if any, is of no use. */
    boolean replayed(Batch batch) {
        if (batch.endsReplay()) {
            replyEnded();
            return false;
        }
        if (!batch.isNumbered()) {
            counters.undecodable.incrementAndGet();
            return true;
        }
        if (awaitsFirstReply && !joinReply(batch)) {
            return false;
        }
        if (batch.sequence() > history.next()) {
            replayBrokeOff();
            return false;
        }
        if (batch.sequence() == history.next()) {
            apply(batch);
            repliesApplied++;
        }
        return true;
    }

    /** The reply has gone silent or skipped ahead. */
    void replayBrokeOff() {
        fruitlessReplays = repliesApplied > 0 ? 0 : fruitlessReplays + 1;
        if (fruitlessReplays < MAX_FRUITLESS_REPLAYS) {
            return;
        }
        if (!hasWarnedOfReplay) {
            hasWarnedOfReplay = true;
            LOG.warn("{} does not answer requests to replay KV events; check its replay_endpoint", workerName);
        }
        Batch waiting = backlog.first();
        gapBefore = waiting == null ? NONE : waiting.sequence();
        skipTo(waiting == null ? 0 : waiting.sequence());
        finishReplay();
    }

    /** False if the reply turns out to be from a new engine, and so must be asked for again from the start. */
    private boolean joinReply(Batch first) {
        awaitsFirstReply = false;
        if (history.remembers(first.sequence()) && !history.agreesWith(first)) {
            restart();
            return false;
        }
        if (first.sequence() >= history.next()) {
            skipTo(first.sequence());
        }
        return true;
    }

    private void replyEnded() {
        if (awaitsFirstReply && !history.isEmpty()) {
            // The engine has not yet reached a number that we have seen.
            restart();
        } else if (repliesApplied < ENGINE_QUEUE - 1) {
            finishReplay();
        }
        // After a longer reply we ask again: its last batches may have been dropped, and its end mark not.
    }

    private void finishReplay() {
        needsReplay = false;
        fruitlessReplays = 0;
        drainBacklog();
    }

    private void drainBacklog() {
        for (Batch batch = backlog.first(); batch != null && !needsReplay; batch = backlog.first()) {
            if (isFromNewEngine(batch)) {
                restart();
            }
            if (batch.sequence() > history.next() && !fillGapBefore(batch.sequence())) {
                return;
            }
            if (batch.sequence() == history.next()) {
                apply(batch);
            }
            lastLive = batch.sequence();
            gapBefore = NONE;
            backlog.removeFirst();
        }
    }

    /** An old sequence number means a restart, unless a replay delivered this same batch before the live socket. */
    private boolean isFromNewEngine(Batch live) {
        if (history.remembers(live.sequence())) {
            return !history.agreesWith(live);
        }
        return live.sequence() < history.next() && live.sequence() <= lastLive;
    }

    /** False if a replay must run first. */
    private boolean fillGapBefore(long sequence) {
        if (sequence != gapBefore) {
            gapBefore = sequence;
            if (!history.isEmpty()) {
                counters.gaps.incrementAndGet();
            }
            if (canReplay) {
                needsReplay = true;
                return false;
            }
        }
        skipTo(sequence);
        return true;
    }

    private void skipTo(long sequence) {
        if (!history.isEmpty()) {
            LOG.warn("KV events from {} were lost and cannot be replayed; forgetting its cached blocks", workerName);
            blocks.reset();
        }
        history.startAt(sequence);
    }

    private void apply(Batch batch) {
        history.add(batch);
        decoder.apply(batch.payload());
        counters.batches.incrementAndGet();
    }
}
