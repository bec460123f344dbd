package io.warmpath.sessions;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.PrefillQueue;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.MemoryBudget;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.time.TimeSource;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows conversations from turn to turn, and says which turns may go at once and which workers have room for another
 * conversation. Thread-safe: this object's monitor is the sessions lock of docs/contribute/architecture.md.
 *
 * <p>This is load control by working sets, as operating systems use against thrashing. A conversation has a
 * <em>place</em> while a turn runs, and for as long afterwards as the {@link PauseModel} finds worthwhile. The blocks of
 * all places make the {@link Footprint}. While that fits a worker's cache, the engine's LRU order evicts only
 * conversations that have no place.
 *
 * <p>Without session admission no footprint is kept, and conversations are followed only to warn of thrashing.
 */
public final class SessionTracker {
    /** Thrashing shows in the conversations that return soonest, so few need be remembered to see it. */
    private static final int TURNS_WITHOUT_ADMISSION = 10_000;

    /** A conversation is let in while one of the mean size still fits into this share of a cache. The rest is for growth. */
    private static final double ADMITTING_SHARE = 0.9;

    /** A prompt under this share of a cache displaces too little to be worth a wait. */
    private static final double NEGLIGIBLE_SHARE = 1.0 / 256;

    /** A conversation that has lost its place still goes at once if this much of its last turn is cached. */
    private static final double WARM_SHARE = 0.75;

    private final Fleet fleet;
    private final TimeSource time;
    private final MemoryBudget memory;
    private final Consumer<String> warn;

    @GuardedBy("this")
    private final Map<String, ModelSessions> byModel = new HashMap<>();

    @GuardedBy("this")
    private final Footprint footprint;

    @GuardedBy("this")
    private TurnHistory history = new TurnHistory(TURNS_WITHOUT_ADMISSION);

    @GuardedBy("this")
    private boolean admitting;

    public SessionTracker(Fleet fleet, TimeSource time, MemoryBudget memory, Consumer<String> warn) {
        this.warn = warn;
        this.fleet = fleet;
        this.time = time;
        this.memory = memory;
        this.footprint = new Footprint(memory.inFlightKeys());
    }

    public synchronized void setAdmitting(boolean on) {
        if (on != admitting) {
            admitting = on;
            history = new TurnHistory(on ? memory.ids() : TURNS_WITHOUT_ADMISSION);
        }
    }

    /**
     * Recognises a request's conversation. Unless the result is null, {@link #ended} must follow.
     *
     * @param anyWorker one of those that could take it, which tells its base model
     * @return null for a prompt that is too short to be recognised again, or was not hashed
     */
    public synchronized @Nullable Turn arrived(Worker anyWorker, PromptBlocks prompt, @Nullable Long name) {
        long anchor = TurnHistory.anchorOf(prompt);
        if (anchor == TurnHistory.NO_ANCHOR) {
            return null;
        }
        long now = time.nanoTime();
        String baseModel = anyWorker.profile().models().stream().findFirst().orElse("");
        ModelSessions model = byModel.computeIfAbsent(baseModel, unused -> new ModelSessions(baseModel, now));
        Turn turn = new Turn(model, anchor, prompt.promptTokens(), name, history.continuedBy(prompt));
        if (turn.previous != null) {
            endPause(turn.previous, now);
        }
        catchUp(model, now);
        return turn;
    }

    private static void endPause(Turn previous, long nowNanos) {
        if (!previous.continued) {
            previous.continued = true;
            previous.model.pauses.continued(previous.promptTokens, previous.ended ? nowNanos - previous.endedNanos : 0);
        }
    }

    /**
     * Whether the turn may pass those that wait for a place.
     *
     * @param cachedTokens the most of its prompt that a worker holds; asked under no lock of ours
     */
    public boolean goesAtOnce(Turn turn, Worker anyWorker, IntSupplier cachedTokens) {
        int neededInCache;
        synchronized (this) {
            if (!turn.model.isCrowded() || turn.promptTokens < NEGLIGIBLE_SHARE * anyWorker.capacityTokens()) {
                return true;
            }
            Turn previous = turn.previous;
            Turn named = history.named(turn.name);
            if (previous != null && isOverfull(previous.worker)) {
                // The admitted conversations have grown past the cache, and one of them has to make way.
                turn.model.giveUpPlace(previous);
                return false;
            } else if (hasPlace(previous) || (hasPlace(named) && !isOverfull(Objects.requireNonNull(named).worker))) {
                return true;
            } else if (previous == null) {
                return false;
            }
            neededInCache = (int) (WARM_SHARE * previous.promptTokens);
        }
        return cachedTokens.getAsInt() >= neededInCache;
    }

    private static boolean hasPlace(@Nullable Turn turn) {
        return turn != null && (turn.place != null || turn.superseded);
    }

    @GuardedBy("this")
    private boolean isOverfull(@Nullable WeakReference<Worker> known) {
        Worker worker = known == null ? null : known.get();
        return worker != null && hasKnownCache(worker) && footprint.tokensOn(worker) > worker.capacityTokens();
    }

    private static boolean hasKnownCache(Worker worker) {
        return worker.profile().capacityTokens() > 0;
    }

    /**
     * 0 if the worker can take one more conversation now, and {@link Long#MAX_VALUE} if it has no room. The answer is the same
     * for any size of prompt, so that long prompts do not wait longer, and since short conversations grow. Those that have
     * waited are let in one prefill at a time, or they would hold up the worker's admitted conversations.
     */
    public synchronized long nanosUntilRoom(Turn turn, Worker worker) {
        ModelSessions model = turn.model;
        long now = time.nanoTime();
        catchUp(model, now);
        double taken = footprint.tokensOn(worker)
                + worker.load().unseenTokens(now)
                + (double) model.pendingTokens / model.workers;
        if (!admitting || !model.isCrowded() || !hasKnownCache(worker)) {
            return 0;
        } else if (taken > 0 && taken + model.meanTokens > ADMITTING_SHARE * worker.capacityTokens()) {
            return Long.MAX_VALUE;
        } else if (!turn.held) {
            return 0;
        }
        WorkerCandidate.Load load = worker.load().snapshot(now);
        return (long) Math.max(0, (load.queuedTokens() - PrefillQueue.STEP_TOKENS) * load.secondsPerToken() * 1e9);
    }

    /** The turn found no room, and waits. */
    public synchronized void held(Turn turn) {
        if (turn.worker == null && !turn.pending && !turn.ended) {
            turn.held = true;
            turn.model.held++;
            turn.model.sawWait();
        }
    }

    /** Another replica holds a turn back. We will hear of that turn only later, so its pause is taken to end now. */
    public synchronized void heldElsewhere(String baseModel, long previousAnchor) {
        Optional.ofNullable(byModel.get(baseModel)).ifPresent(ModelSessions::sawWait);
        Turn previous = history.withAnchor(previousAnchor);
        if (previous != null) {
            endPause(previous, time.nanoTime());
            previous.model.giveUpPlace(previous);
        }
    }

    public synchronized void namedElsewhere(long name, long anchor) {
        history.name(name, anchor);
    }

    /** Counts a turn that was given room, until it is {@link #placed}. It may first wait in a policy class. */
    public synchronized void admitted(Turn turn) {
        if (!turn.ended) {
            endWaits(turn);
            turn.pending = true;
            turn.model.pendingTokens += turn.promptTokens;
        }
    }

    private static void endWaits(Turn turn) {
        if (turn.held) {
            turn.held = false;
            turn.model.held--;
        }
        if (turn.pending) {
            turn.pending = false;
            turn.model.pendingTokens -= turn.promptTokens;
        }
    }

    /** The turn takes over its conversation's place. Call again if another worker turns out to have the request. */
    public synchronized void placed(Turn turn, Worker worker, PromptBlocks prompt) {
        if (turn.ended) {
            return;
        }
        ModelSessions model = turn.model;
        endWaits(turn);
        if (turn.worker == null) {
            model.running++;
            model.sawPrompt(turn.promptTokens);
        }
        turn.worker = new WeakReference<>(worker);
        turn.giveUpPlace();
        turn.place = admitting && prompt.keys().length > 0 ? footprint.add(worker, prompt) : null;
        history.add(turn);
        if (turn.name != null) {
            history.name(turn.name, turn.anchor);
        }
        Turn previous = turn.previous;
        if (previous != null) {
            previous.superseded = true;
            if (previous.ended) {
                model.giveUpPlace(previous);
            }
        }
    }

    /** Tells how much of its prompt a placed turn is expected to find, which shows whether the workers are thrashing. */
    public void expectsHit(Turn turn, Worker worker, int cachedTokens) {
        WorkerCandidate.Load load = worker.load().snapshot(time.nanoTime());
        // Requests that overfill the cache push the hit out before this one's turn comes.
        int found = hasKnownCache(worker) && load.activeTokens() > worker.capacityTokens() ? 0 : cachedTokens;
        synchronized (this) {
            Turn previous = turn.previous;
            if (previous != null && found < WARM_SHARE * previous.promptTokens) {
                int lost = previous.promptTokens - found;
                turn.model.thrashing.recomputed(lost, load.speed().seconds(lost, found));
            }
        }
    }

    /**
     * Only the first call counts.
     *
     * @param computed whether a worker took the prompt. If not, the conversation is as it was, but for its place
     */
    public synchronized void ended(Turn turn, boolean computed) {
        if (turn.ended) {
            return;
        }
        ModelSessions model = turn.model;
        Turn previous = turn.previous;
        turn.previous = null;
        turn.ended = true;
        turn.endedNanos = time.nanoTime();
        endWaits(turn);
        model.running -= turn.worker == null ? 0 : 1;
        if (computed) {
            model.pauses.ended(turn.promptTokens);
        }
        Turn obsolete = computed ? previous : turn;
        if (obsolete != null) {
            history.remove(obsolete);
        }
        if (!computed && previous != null) {
            previous.superseded = false;
        }
        if (computed && !turn.superseded && turn.place != null) {
            model.idle.add(turn);
        } else {
            turn.giveUpPlace();
        }
    }

    @GuardedBy("this")
    private void catchUp(ModelSessions model, long nowNanos) {
        if (model.isDue(nowNanos)) {
            model.update(workersOf(model), nowNanos);
            byModel.values().forEach(each -> each.expirePlaces(nowNanos));
            if (!admitting) {
                model.warnOfThrashing(warn, nowNanos);
            }
        }
        model.expirePlaces(nowNanos);
    }

    private List<Worker> workersOf(ModelSessions model) {
        ModelWorkers served = fleet.workersFor(model.name);
        return served == null ? List.of() : served.workers();
    }

    /** For each model that has workers. The others are forgotten. */
    public synchronized List<SessionStats> stats() {
        long now = time.nanoTime();
        byModel.values().forEach(model -> catchUp(model, now));
        byModel.values().removeIf(model -> workersOf(model).isEmpty() && model.running == 0 && model.idle.isEmpty());
        List<SessionStats> all = new ArrayList<>();
        for (ModelSessions model : byModel.values()) {
            all.add(new SessionStats(
                    model.name,
                    model.running,
                    model.idle.size(),
                    footprintOf(model),
                    model.pauses.keepNanos() / 1e9,
                    model.thrashing.recomputedTokens(),
                    model.thrashing.keepsThrashing()));
        }
        return all;
    }

    @GuardedBy("this")
    private long footprintOf(ModelSessions model) {
        double tokens = 0;
        for (Worker worker : workersOf(model)) {
            tokens += footprint.tokensOn(worker);
        }
        return (long) tokens;
    }
}
