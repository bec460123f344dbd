package io.warmpath.reservation;

import io.warmpath.fleet.OutlierDetector;
import io.warmpath.picker.WorkerReservation;

/** Tells a worker's {@link OutlierDetector} how one request goes there. Not thread-safe. */
final class ResponseProgress {
    private final OutlierDetector detector;
    private final Reservations.Expectation expected;
    private final long startNanos;
    private final OutlierDetector.Wait wait;

    /** Whether the worker is a suspect, whose stream should be watched. */
    final boolean suspect;

    private boolean accepted;
    private boolean answered;
    private boolean failed;

    ResponseProgress(
            WorkerReservation reservation,
            Reservations.Expectation expected,
            boolean awaitsOtherWorker,
            long nowNanos) {
        this.detector = reservation.worker.outlierDetector();
        this.expected = expected;
        this.startNanos = nowNanos;
        this.suspect = expected.timed()
                && detector.wantsWatched(reservation.worker.load().ownRequests(), nowNanos)
                && expected.streams();
        this.wait = detector.await(
                expected.streams(), expected.timed() && !awaitsOtherWorker ? reservation.prefillNanos() : -1, nowNanos);
    }

    /** A stream's headers come before its prefill, so they show no progress. */
    void accepted(boolean watched, long nowNanos) {
        accepted = true;
        if (!expected.streams()) {
            answered(nowNanos);
        } else if (!watched) {
            detector.abandon(wait, nowNanos);
        }
    }

    void answered(long nowNanos) {
        if (!answered && !failed) {
            answered = true;
            detector.answered(wait, nowNanos);
        }
    }

    void failed(OutlierDetector.Failure how, long nowNanos) {
        if (!failed && !wait.hasStalled()) {
            detector.failed(how, nowNanos);
        }
        failed = true;
    }

    void ended(boolean watched, long nowNanos) {
        detector.abandon(wait, nowNanos);
        if (accepted && !failed && expected.timed() && expected.streams()) {
            detector.streamEnded(nowNanos - startNanos, nowNanos);
        }
        // A watched stream that was left before its first token shows nothing either way.
        if (accepted && !failed && !wait.hasStalled() && (answered || !watched)) {
            detector.succeeded(nowNanos);
        }
    }
}
