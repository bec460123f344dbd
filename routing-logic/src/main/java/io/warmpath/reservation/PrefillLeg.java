package io.warmpath.reservation;

import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.WorkerReservation;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One request's hold on a prefill worker, until {@link #release}. Its reservation's lock guards it. */
final class PrefillLeg {
    /** Whoever sends the leg judges its time, so the worker's outlier detector does not. */
    private static final Reservations.Expectation UNTIMED = new Reservations.Expectation(false, false, false, false);

    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(1);
    private static final int PATIENCE_FACTOR = 5;

    final Worker worker;
    final @Nullable Worker prefixSource;
    private final Reservations reservations;
    private final WorkerReservation reserved;
    private final ResponseProgress progress;

    PrefillLeg(Reservations reservations, PickResult pick, long nowNanos) {
        this.worker = pick.worker();
        this.prefixSource = pick.prefixSource();
        this.reservations = reservations;
        this.reserved = reservations.announce(pick.reservation());
        this.progress = new ResponseProgress(reserved, UNTIMED, false, nowNanos);
    }

    Duration patience(Duration most) {
        Duration patience = LEAST_PATIENCE.plusNanos(PATIENCE_FACTOR * reserved.prefillNanos());
        return reserved.prefillNanos() < 0 || !worker.load().hasMeasuredSpeed() || patience.compareTo(most) > 0
                ? most
                : patience;
    }

    void accepted(long nowNanos) {
        reservations.accept(reserved);
        progress.accepted(false, nowNanos);
    }

    /** Its prefill took from its placement until now, or longer. */
    void timed(long nowNanos) {
        reserved.firstToken(nowNanos);
    }

    void failed(OutlierDetector.Failure how, long nowNanos) {
        progress.failed(how, nowNanos);
    }

    void release(long nowNanos) {
        progress.ended(false, nowNanos);
        reservations.release(reserved);
    }
}
