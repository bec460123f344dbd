package io.warmpath.reservation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.Picks;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerReservation;
import io.warmpath.reservation.Reservations.Expectation;
import io.warmpath.reservation.Reservations.Watcher;
import io.warmpath.selfcheck.Sample;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One request's hold on its decode worker, and on its prefill worker if it has one. Thread-safe. */
final class Reservation implements SplitPlacement {
    private final Reservations shared;
    private final TimeSource time;
    private final PrefillSettings settings;
    private final String baseModel;
    private final Expectation expected;
    private final List<String> fallbacks;
    private final int decodeHitTokens;
    private final @Nullable Worker decodePrefixSource;
    private final int textBytes;
    private final boolean watched;
    private final Watcher watcher;

    @GuardedBy("this")
    private WorkerReservation decode;

    @GuardedBy("this")
    private @Nullable PrefillLeg prefill;

    /** Null once no other prefill worker may be tried, since it keeps the prompt's hashes. */
    @GuardedBy("this")
    private @Nullable Function<Worker, @Nullable PickResult> pickAnother;

    /** It outlasts the prefill, unless that fails. */
    @GuardedBy("this")
    private @Nullable String prefillAddress;

    /** Null unless the decode leg has begun after the prefill's end. */
    @GuardedBy("this")
    private @Nullable Long handedOverNanos;

    @GuardedBy("this")
    private @Nullable Sample sample;

    /** In shadow mode, what each worker held at the decision, until the gateway says which worker it chose. */
    @GuardedBy("this")
    private @Nullable PrefixMatches shadowed;

    @GuardedBy("this")
    private ResponseProgress progress;

    @GuardedBy("this")
    private OptionalInt cachedElsewhere = OptionalInt.empty();

    @GuardedBy("this")
    private boolean awaitsFirstToken;

    @GuardedBy("this")
    private boolean closed;

    Reservation(
            Reservations shared,
            String baseModel,
            Expectation expected,
            Picks picks,
            Reservations.Exchange exchange,
            @Nullable Sample sample,
            @Nullable PrefixMatches shadowed,
            Watcher watcher) {
        PickResult picked = picks.decode();
        this.shared = shared;
        this.time = shared.time();
        this.settings = exchange.settings();
        this.baseModel = baseModel;
        this.expected = expected;
        this.fallbacks = picked.fallbacks();
        this.decodeHitTokens = picked.cachedTokens();
        this.decodePrefixSource = picked.prefixSource();
        this.textBytes = picked.blocks().textBytes();
        this.decode = shared.announce(picked.reservation());
        if (picks.prefill() != null) {
            this.prefill = new PrefillLeg(shared, picks.prefill(), time.nanoTime());
            this.prefillAddress = prefill.worker.id().address();
            this.pickAnother = exchange.pickAnother();
        }
        this.progress = new ResponseProgress(decode, expected, prefill != null, time.nanoTime());
        this.watched = expected.stored() || sample != null || progress.suspect;
        this.sample = sample;
        this.shadowed = shadowed;
        this.watcher = watcher;
    }

    @Override
    public synchronized String address() {
        return decode.worker.id().address();
    }

    @Override
    public synchronized OptionalInt rank() {
        return decode.worker.id().rank();
    }

    @Override
    public List<String> fallbacks() {
        return fallbacks;
    }

    @Override
    public synchronized @Nullable String prefillAddress() {
        return prefillAddress;
    }

    @Override
    public synchronized Worker decodeWorker() {
        return decode.worker;
    }

    @Override
    public synchronized @Nullable PromptBlocks prompt() {
        WorkerReservation.Terms terms = decode.unaccepted;
        return terms == null ? null : terms.blocks();
    }

    @Override
    public synchronized OptionalInt cachedElsewhere() {
        return cachedElsewhere;
    }

    @Override
    public synchronized @Nullable Worker prefillWorker() {
        return prefill == null ? null : prefill.worker;
    }

    @Override
    public synchronized @Nullable Worker prefixSource() {
        return prefill == null ? decodePrefixSource : prefill.prefixSource;
    }

    @Override
    public synchronized Duration prefillPatience() {
        return prefill == null ? settings.timeout() : prefill.patience(settings.timeout());
    }

    @Override
    public synchronized void prefillEnded() {
        if (prefill == null) {
            return;
        }
        long now = time.nanoTime();
        prefill.accepted(now);
        // Where the legs run together, the prefill also waits for the decode worker.
        if (!prefill.worker.needsOtherRole()) {
            prefill.timed(now);
            handedOverNanos = now;
            progress.ended(watched, now);
            progress = new ResponseProgress(decode, expected, false, now);
        }
        releasePrefill();
    }

    @Override
    public synchronized void prefillFailed(OutlierDetector.Failure how, boolean mayRetry) {
        PrefillLeg failed = prefill;
        if (failed == null) {
            return;
        }
        failed.failed(how, time.nanoTime());
        // Otherwise a worker that is slower than we assume would never be given long enough.
        if (how == OutlierDetector.Failure.STALL && !failed.worker.needsOtherRole()) {
            failed.timed(time.nanoTime());
        }
        PickResult other = mayRetry && pickAnother != null ? pickAnother.apply(failed.worker) : null;
        if (other == null) {
            doWithoutPrefill();
        } else {
            releasePrefill();
            prefill = new PrefillLeg(shared, other, time.nanoTime());
            prefillAddress = other.worker().id().address();
        }
    }

    @Override
    public synchronized void doWithoutPrefill() {
        if (prefill == null) {
            return;
        }
        releasePrefill();
        prefillAddress = null;
        WorkerReservation.Terms terms = decode.unaccepted;
        if (terms != null) {
            reserveInstead(decode.worker, terms, decodeHitTokens);
        }
    }

    @GuardedBy("this")
    private void reserveInstead(Worker worker, WorkerReservation.Terms terms, int cachedTokens) {
        progress.ended(watched, time.nanoTime());
        shared.release(decode);
        int toCompute = prefillAddress == null ? terms.blocks().promptTokens() - cachedTokens : 0;
        decode = shared.announce(shared.picker()
                .reserve(new WorkerReservation.Terms(worker, terms.blocks(), toCompute, terms.affinity(), false)));
        progress = new ResponseProgress(decode, expected, prefill != null, time.nanoTime());
        handedOverNanos = null;
    }

    @Override
    public synchronized boolean wantsResponseWatched() {
        return !closed && watched;
    }

    @Override
    public synchronized void servedBy(String address) {
        WorkerReservation.Terms terms = decode.unaccepted;
        if (terms == null) {
            return;
        }
        Worker chosen = decode.worker;
        Worker served = address.equals(address()) ? chosen : shared.fleet().nearest(address, rank());
        PrefixMatches matches = shadowed;
        if (matches == null && served != chosen) {
            shared.listener().servedElsewhere(baseModel);
        }
        if (served == null) {
            return;
        }
        shadowed = null;
        PromptBlocks blocks = terms.blocks();
        int cached = matches == null ? 0 : matches.cachedTokensOn(served);
        if (matches != null && !blocks.isUnhashed()) {
            shared.listener().compared(baseModel, blocks.promptTokens(), cached, matches.cachedTokensOn(chosen));
        }
        if (served != chosen) {
            if (matches == null) {
                progress.failed(OutlierDetector.Failure.UNREACHABLE, time.nanoTime());
            }
            reserveInstead(served, terms, cached);
            cachedElsewhere = OptionalInt.of(cached);
            sample = null;
            watcher.movedTo(served, blocks);
        }
    }

    @Override
    public synchronized void responded(int status) {
        if (closed) {
            return;
        }
        if (shadowed != null) {
            close(); // the gateway did not say who answered
        } else if (status == 101 || (status >= 200 && status < 300)) {
            accepted();
        } else if (status >= 400) {
            // 501 answers a request that no worker of this kind supports. A sidecar passes on either worker's
            // error.
            if (status == 429 || (status >= 500 && status != 501)) {
                progress.failed(OutlierDetector.Failure.ERROR_STATUS, time.nanoTime());
                if (prefill != null && !settings.direct()) {
                    prefill.failed(OutlierDetector.Failure.ERROR_STATUS, time.nanoTime());
                }
            }
            close();
        }
    }

    @GuardedBy("this")
    private void accepted() {
        shared.accept(decode);
        progress.accepted(watched, time.nanoTime());
        awaitsFirstToken = expected.streams();
        if (prefill == null || settings.direct()) {
            return;
        }
        prefill.accepted(time.nanoTime());
        // A sidecar sends a stream's headers when the prefill has ended.
        if (!prefill.worker.needsOtherRole()) {
            if (expected.streams()) {
                prefill.timed(time.nanoTime());
                handedOverNanos = time.nanoTime();
            }
            releasePrefill();
        }
    }

    @Override
    public synchronized void firstOutput() {
        if (prefill != null) {
            prefill.accepted(time.nanoTime());
        }
        releasePrefill();
        if (!closed) {
            progress.answered(time.nanoTime());
        }
        if (awaitsFirstToken && !closed) {
            awaitsFirstToken = false;
            if (prefillAddress == null) {
                decode.firstToken(time.nanoTime());
            } else if (handedOverNanos != null) {
                decode.firstTokenAfterHandover(handedOverNanos, time.nanoTime());
            }
            watcher.firstToken();
            shared.flowControl().loadFell();
        }
    }

    @Override
    public synchronized void failed() {
        if (!closed) {
            progress.failed(OutlierDetector.Failure.ERROR_EVENT, time.nanoTime());
        }
    }

    @GuardedBy("this")
    private void releasePrefill() {
        if (prefill != null) {
            prefill.release(time.nanoTime());
            prefill = null;
            pickAnother = null;
            shared.flowControl().loadFell();
        }
    }

    @Override
    public synchronized void usage(OptionalInt promptTokens, OptionalInt cachedTokens) {
        if (closed) {
            return;
        }
        promptTokens.ifPresent(count -> shared.bytesPerToken().observe(baseModel, textBytes, count));
        if (sample != null) {
            sample.compareUsage(promptTokens, cachedTokens);
            sample = null;
        }
    }

    @Override
    public synchronized void generated(int outputTokens) {
        if (!closed && expected.timed() && !expected.streams() && prefillAddress == null) {
            decode.answered(outputTokens, time.nanoTime());
        }
    }

    @Override
    public synchronized void responseStored(String id) {
        if (expected.stored() && !closed) {
            shared.responseOwners().put(id, decode.worker.id());
            shared.listener().share(new ReplicaEvent.ResponseStored(id, decode.worker.id()));
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            shadowed = null;
            progress.ended(watched, time.nanoTime());
            watcher.ended(decode.unaccepted == null);
            releasePrefill();
            shared.release(decode);
            shared.flowControl().loadFell();
        }
    }
}
