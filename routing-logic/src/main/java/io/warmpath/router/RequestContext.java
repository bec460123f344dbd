package io.warmpath.router;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Decision;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.KvTransfer;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.flowcontrol.QueuedRequest;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.picker.PickOptions;
import io.warmpath.picker.Picks;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.reservation.Reservations;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.sessions.Turn;
import io.warmpath.settings.RoutingSettings;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way through the {@link RequestPipeline}: its state, and what the stages have learned.
 *
 * <p>The state only moves forward, and the thread that moves it runs that stage. While the prompt is being read, the
 * deadline or a cancellation can take the request away from that thread at any moment. So what later stages need is
 * handed over through methods that do nothing once reading has ended.
 */
final class RequestContext {
    /** A queued request's own objects and its stream's, which also bounds how many can wait. */
    private static final int QUEUED_OVERHEAD_BYTES = 4096;

    enum State {
        NEW,
        EDITING,
        PARSING,
        FINDING_WORKERS,
        /** Asking the workers for a stored response that we have no record of. */
        FINDING_RESPONSE,
        FETCHING_TOKENS,
        HASHING,
        /** In the scale-from-zero queue. From here on, the prompt is no longer being read. */
        AWAITING_WORKER,
        ADMITTING,
        /** Waiting for room in the caches. */
        HELD,
        ENTERING_CLASS,
        /** In a policy class's queue. */
        QUEUED,
        ANSWERING,
        DONE
    }

    /** The workers that could take the request when it asked to be admitted, and its prompt as the first of them sees it. */
    record Eligible(WorkerSelector selector, WorkerSnapshot workers, PromptBlocks prompt) {}

    final CompletableFuture<Decision> decision = new CompletableFuture<>();
    final RoutingConfig config;
    final boolean explainOnly;
    final boolean authenticated;
    final String path;
    final @Nullable RequestFormat format;
    final @Nullable Set<String> subset;
    final Consumer<Duration> onWait;
    final int bodyBytes;

    /** The name that the client gave its conversation. */
    final @Nullable String conversation;

    final @Nullable Duration askedGoal;

    @GuardedBy("this")
    private State state = State.NEW;

    // The prompt, which is dropped as soon as no stage needs it, so that a request that waits holds no text.
    volatile @Nullable ByteBuffer body;
    volatile @Nullable UnaryOperator<ByteBuffer> edit;
    volatile @Nullable ParsedRequest parsed;
    volatile int @Nullable [] tokens;
    final Map<TokenSource, CompletableFuture<int[]>> workerTokens = new ConcurrentHashMap<>();
    volatile Runnable cancelDeadline = () -> {};

    /** Set when there is no time or no thread to read the prompt. The body is still edited, and searched for its model. */
    volatile @Nullable Reason hurried;

    // Only the stages that read the prompt use these.
    volatile @Nullable String requestedModel;
    volatile @Nullable Reason whyUnhashed;
    volatile @Nullable String responseId;
    volatile List<WorkerSnapshot> hashedFor = List.of();

    // Handed over by those stages, and fixed when reading ends.
    volatile long arrivalNanos;
    volatile int outputTokens;
    volatile boolean modelIsUnlisted;
    volatile ModelWorkers served;
    volatile @Nullable Worker responseOwner;
    volatile @Nullable String session;
    volatile QueueHints hints;
    volatile Reservations.Expectation expected;
    volatile PromptBlocksByGroup blocks;

    /** The workers that the prompt was hashed for; null if it is placed by load. */
    volatile @Nullable WorkerSnapshot candidates;

    // Set from admission on, by one thread at a time.
    volatile Duration waitedForWorker = Duration.ZERO;
    volatile @Nullable Eligible eligible;
    volatile @Nullable Turn turn;

    /** Null unless it has had to wait for room in the caches. */
    volatile @Nullable QueuedRequest heldEntry;

    /** The workers that have room for it, if it starts a conversation. */
    volatile Predicate<Worker> hasRoom = worker -> true;

    volatile @Nullable QueuedRequest queueEntry;
    volatile @Nullable Reason whyUnplaced;
    volatile FlowController.@Nullable Grant grant;
    volatile @Nullable Picks picks;
    volatile @Nullable PickOptions options;
    volatile @Nullable PrefixMatches matches;

    RequestContext(
            RouteRequest request,
            AdmissionHints more,
            RoutingConfig config,
            boolean explainOnly,
            ModelWorkers anyModel,
            long nowNanos) {
        this.config = config;
        this.explainOnly = explainOnly;
        this.authenticated = request.isAuthenticated();
        this.path = request.path();
        this.format = RequestFormat.forPath(request.path());
        this.subset = request.subset();
        this.onWait = request.onWait();
        this.body = request.body();
        this.bodyBytes = request.body().remaining();
        this.edit = request.edit();
        this.tokens = request.tokens();
        this.requestedModel = request.model();
        this.whyUnhashed =
                request.whyUnread() == null && bodyBytes == 0 && tokens == null ? Reason.NO_BODY : request.whyUnread();
        this.arrivalNanos = nowNanos;
        this.served = anyModel;
        this.responseId = ResponseOwners.idIn(request.path());
        this.session = request.session();
        this.askedGoal = more.firstTokenGoal();
        this.conversation = more.conversation() != null ? more.conversation() : request.session();
        this.hints = request.hints();
        this.expected =
                new Reservations.Expectation(tokens != null, format == RequestFormat.RESPONSES, tokens != null, false);
        this.blocks = PromptBlocksByGroup.unhashed(Reason.LOAD, bodyBytes);
    }

    RoutingSettings settings() {
        return config.settings();
    }

    long queuedBytes() {
        return (long) bodyBytes + QUEUED_OVERHEAD_BYTES;
    }

    WorkerSelector selector(Fleet fleet) {
        return new WorkerSelector(fleet, modelIsUnlisted ? null : served.model(), subset, responseOwner, false);
    }

    WorkerSnapshot prefillers(Fleet fleet, long nowNanos) {
        ModelWorkers current = fleet.workersFor(served.model());
        return current == null
                        || current.prefillers().isEmpty()
                        || !canBeSplitOn(current.prefillers().get(0))
                ? WorkerSnapshot.EMPTY
                : current.eligiblePrefillers(nowNanos);
    }

    /** Whether a prefill worker of this worker's engine could compute the prompt. In shadow mode, none is asked to. */
    boolean canBeSplitOn(Worker worker) {
        boolean direct = settings().steering().prefill().direct();
        KvTransfer transfer = worker.profile().engine().kvTransfer();
        if (settings().steering().shadow() || whyUnhashed == Reason.NO_BODY || (direct && !authenticated)) {
            return false;
        } else if (path.isEmpty() || (!direct && !worker.needsOtherRole())) {
            return expected.decodes();
        }
        return transfer != null && transfer.splitsApi(path) && (responseId == null || worker.needsOtherRole());
    }

    /** Tells the caller of a wait, and leaves the queue if the caller cancels. */
    @SuppressWarnings("FutureReturnValueIgnored") // withdrawing cannot fail
    void waitsIn(FlowController queues, QueuedRequest entry, Duration longest) {
        decision.whenComplete((made, cancellation) -> {
            if (cancellation != null && queues.withdraw(entry)) {
                advanceTo(State.DONE);
            }
        });
        onWait.accept(longest);
    }

    /** In all queues together. */
    Duration waited() {
        Duration waited = waitedForWorker;
        QueuedRequest held = heldEntry;
        QueuedRequest queued = queueEntry;
        waited = held == null ? waited : waited.plus(held.waited());
        return queued == null ? waited : waited.plus(queued.waited());
    }

    synchronized boolean isReading() {
        return state.compareTo(State.AWAITING_WORKER) < 0;
    }

    synchronized boolean isPast(State stage) {
        return state.compareTo(stage) > 0;
    }

    /** Returns false if another thread has already taken the request that far. */
    boolean advanceTo(State next) {
        boolean advances;
        synchronized (this) {
            advances = state.compareTo(next) < 0;
            state = advances ? next : state;
        }
        dropUnneeded();
        return advances;
    }

    /** Ends reading, for a request that is done, or is to be placed by load for a reason. Returns false if it had ended. */
    boolean interrupt(State next, @Nullable Reason why) {
        synchronized (this) {
            if (!isReading()) {
                return false;
            }
            state = next;
            forgetPrompt(served, Objects.requireNonNullElse(why, Reason.LOAD));
        }
        dropUnneeded();
        return true;
    }

    void dropUnneeded() {
        State now;
        synchronized (this) {
            now = state;
        }
        if (now.compareTo(State.AWAITING_WORKER) >= 0) {
            cancelDeadline.run();
            workerTokens.values().removeIf(call -> call.cancel(true) || call.isDone());
            parsed = null;
            tokens = null;
            edit = null;
        }
        // The self-check may copy the body of a request that did not wait.
        if (now == State.AWAITING_WORKER || now == State.HELD || now == State.QUEUED || now == State.DONE) {
            body = null;
        }
    }

    /** Adds what the body says. Headers win over it. */
    synchronized void parsed(ParsedRequest request) {
        if (isReading()) {
            parsed = request;
            responseId = request.previousResponseId();
            outputTokens = request.maxOutputTokens();
            if (session == null && settings().affinity().promptCacheKey()) {
                session = request.promptCacheKey();
            }
            boolean decodes = format != RequestFormat.EMBEDDINGS && request.previousResponseId() == null;
            expected = new Reservations.Expectation(request.streams(), request.storesResponse(), decodes, true);
            hints = new QueueHints(
                    hints.policyClass(),
                    hints.assignedClass(),
                    hints.tenant(),
                    Objects.requireNonNullElseGet(hints.priority(), request::priority),
                    Objects.requireNonNullElseGet(hints.strictPriority(), request::strictPriority));
        }
    }

    synchronized void found(ModelWorkers workers, boolean unlisted, @Nullable Worker owner) {
        if (isReading()) {
            served = workers;
            modelIsUnlisted = unlisted;
            responseOwner = owner;
        }
    }

    synchronized void hashed(PromptBlocksByGroup prompt, @Nullable WorkerSnapshot workers) {
        if (isReading()) {
            blocks = prompt;
            candidates = workers;
        }
    }

    /** Only for the thread that has ended reading. */
    void forgetPrompt(ModelWorkers workers, Reason why) {
        served = workers;
        blocks = PromptBlocksByGroup.unhashed(why, bodyBytes);
        candidates = null;
    }
}
