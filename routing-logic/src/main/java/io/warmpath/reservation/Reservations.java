package io.warmpath.reservation;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Placement;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.hashing.BytesPerTokenEstimator;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.picker.WorkerReservation;
import io.warmpath.selfcheck.Sample;
import io.warmpath.time.TimeSource;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The stages after a request is placed: report and release. Each {@link Reservation} passes what the caller sees of a
 * response to those who learn from it, and frees the workers when the response ends. Thread-safe.
 */
public record Reservations(
        Fleet fleet,
        WorkerPicker picker,
        FlowController flowControl,
        ResponseOwners responseOwners,
        BytesPerTokenEstimator bytesPerToken,
        ReservationListener listener,
        TimeSource time) {
    /**
     * What a request asked of its response.
     *
     * @param stored whether the worker may keep the response, for later requests to name
     * @param decodes whether it generates tokens, and so can be split into prefill and decode
     * @param timed whether it is an inference request that we have read, so that a long silence counts against the worker
     */
    public record Expectation(boolean streams, boolean stored, boolean decodes, boolean timed) {}

    /** Hears what becomes of one request, under its reservation's lock. */
    public interface Watcher {
        /** The gateway sent it to another worker. */
        void movedTo(Worker worker, PromptBlocks prompt);

        void firstToken();

        void ended(boolean accepted);
    }

    /** Takes over what the picker reserved. {@code shadowed} is null unless the gateway chooses the worker itself. */
    public Placement open(
            String baseModel,
            Expectation expected,
            PickResult decode,
            @Nullable PickResult prefill,
            @Nullable Sample sample,
            @Nullable PrefixMatches shadowed,
            Watcher watcher) {
        return new Reservation(baseModel, expected, decode, prefill, sample, shadowed, watcher);
    }

    private WorkerReservation announce(@Nullable WorkerReservation reservation) {
        WorkerReservation.Terms terms = Objects.requireNonNull(Objects.requireNonNull(reservation).unaccepted);
        listener.share(new ReplicaEvent.Placed(
                reservation.number,
                terms.worker().id(),
                terms.blocks(),
                terms.prefillTokens(),
                terms.affinity().session()));
        return reservation;
    }

    private void accept(WorkerReservation reservation) {
        if (picker.accept(reservation)) {
            listener.share(new ReplicaEvent.Accepted(reservation.number));
        }
    }

    private void release(WorkerReservation reservation) {
        picker.release(reservation);
        listener.share(new ReplicaEvent.Ended(reservation.number));
    }

    /** One request's hold on its decode worker, and on its prefill worker if it has one. */
    private final class Reservation implements Placement {
        private final String baseModel;
        private final Expectation expected;
        private final List<String> fallbacks;
        private final @Nullable String prefillAddress;
        private final int textBytes;
        private final boolean watched;
        private final Watcher watcher;

        @GuardedBy("this")
        private WorkerReservation decode;

        @GuardedBy("this")
        private @Nullable WorkerReservation prefill;

        @GuardedBy("this")
        private @Nullable Sample sample;

        /** In shadow mode, what each worker held at the decision, until the gateway says which worker it chose. */
        @GuardedBy("this")
        private @Nullable PrefixMatches shadowed;

        @GuardedBy("this")
        private ResponseProgress progress;

        @GuardedBy("this")
        private boolean awaitsFirstToken;

        @GuardedBy("this")
        private boolean closed;

        Reservation(
                String baseModel,
                Expectation expected,
                PickResult decode,
                @Nullable PickResult prefill,
                @Nullable Sample sample,
                @Nullable PrefixMatches shadowed,
                Watcher watcher) {
            this.baseModel = baseModel;
            this.expected = expected;
            this.fallbacks = decode.fallbacks();
            this.prefillAddress = prefill == null ? null : prefill.worker().id().address();
            this.textBytes = decode.blocks().textBytes();
            this.decode = announce(decode.reservation());
            this.prefill = prefill == null ? null : announce(prefill.reservation());
            this.progress = new ResponseProgress(this.decode, expected, time.nanoTime());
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
        public @Nullable String prefillAddress() {
            return prefillAddress;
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
            Worker served = address.equals(address()) ? chosen : fleet.nearest(address, rank());
            PrefixMatches matches = shadowed;
            if (matches == null && served != chosen) {
                listener.servedElsewhere(baseModel);
            }
            if (served == null) {
                return;
            }
            shadowed = null;
            PromptBlocks blocks = terms.blocks();
            int cached = matches == null ? 0 : matches.cachedTokensOn(served);
            if (matches != null && !blocks.isUnhashed()) {
                listener.compared(baseModel, blocks.promptTokens(), cached, matches.cachedTokensOn(chosen));
            }
            if (served != chosen) {
                if (matches == null) {
                    progress.failed(OutlierDetector.Failure.UNREACHABLE, time.nanoTime());
                }
                progress.ended(watched, time.nanoTime());
                release(decode);
                int toCompute = prefillAddress == null ? blocks.promptTokens() - cached : 0;
                decode = announce(picker.reserve(
                        new WorkerReservation.Terms(served, blocks, toCompute, terms.affinity(), false)));
                progress = new ResponseProgress(decode, expected, time.nanoTime());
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
                    if (prefill != null) {
                        prefill.worker.outlierDetector().failed(OutlierDetector.Failure.ERROR_STATUS, time.nanoTime());
                    }
                }
                close();
            }
        }

        @GuardedBy("this")
        private void accepted() {
            accept(decode);
            progress.accepted(watched, time.nanoTime());
            awaitsFirstToken = expected.streams() && prefillAddress == null;
            if (prefill != null) {
                accept(prefill);
                prefill.worker.outlierDetector().succeeded(time.nanoTime());
                if (prefill.worker.profile().engine().has(EngineAdapter.Trait.PREFILL_ENDS_BEFORE_DECODE)) {
                    if (expected.streams()) {
                        prefill.firstToken(time.nanoTime());
                    }
                    releasePrefill();
                }
            }
        }

        @Override
        public synchronized void firstOutput() {
            releasePrefill();
            if (!closed) {
                progress.answered(time.nanoTime());
            }
            if (awaitsFirstToken && !closed) {
                awaitsFirstToken = false;
                decode.firstToken(time.nanoTime());
                watcher.firstToken();
                flowControl.loadFell();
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
                release(prefill);
                prefill = null;
            }
        }

        @Override
        public synchronized void usage(OptionalInt promptTokens, OptionalInt cachedTokens) {
            if (closed) {
                return;
            }
            promptTokens.ifPresent(count -> bytesPerToken.observe(baseModel, textBytes, count));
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
                responseOwners.put(id, decode.worker.id());
                listener.share(new ReplicaEvent.ResponseStored(id, decode.worker.id()));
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
                release(decode);
                flowControl.loadFell();
            }
        }
    }
}
