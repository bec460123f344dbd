package io.warmpath.reservation;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.hashing.BytesPerTokenEstimator;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.Picks;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.picker.WorkerReservation;
import io.warmpath.selfcheck.Sample;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.time.TimeSource;
import java.util.Objects;
import java.util.function.Function;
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

    /**
     * How a request's prefill leg is run.
     *
     * @param pickAnother reserves a prefill worker on another server than the given one, if there is any
     */
    public record Exchange(PrefillSettings settings, Function<Worker, @Nullable PickResult> pickAnother) {}

    /** Takes over what the picker reserved. {@code shadowed} is null unless the gateway chooses the worker itself. */
    public SplitPlacement open(
            String baseModel,
            Expectation expected,
            Picks picks,
            Exchange exchange,
            @Nullable Sample sample,
            @Nullable PrefixMatches shadowed,
            Watcher watcher) {
        return new Reservation(this, baseModel, expected, picks, exchange, sample, shadowed, watcher);
    }

    WorkerReservation announce(@Nullable WorkerReservation reservation) {
        WorkerReservation.Terms terms = Objects.requireNonNull(Objects.requireNonNull(reservation).unaccepted);
        listener.share(new ReplicaEvent.Placed(
                reservation.number,
                terms.worker().id(),
                terms.blocks(),
                terms.prefillTokens(),
                terms.affinity().session()));
        return reservation;
    }

    void accept(WorkerReservation reservation) {
        if (picker.accept(reservation)) {
            listener.share(new ReplicaEvent.Accepted(reservation.number));
        }
    }

    void release(WorkerReservation reservation) {
        picker.release(reservation);
        listener.share(new ReplicaEvent.Ended(reservation.number));
    }
}
