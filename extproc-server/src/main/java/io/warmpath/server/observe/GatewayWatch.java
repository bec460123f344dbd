package io.warmpath.server.observe;

import com.google.common.base.Ascii;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.Reason;
import io.warmpath.time.Throttle;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns when the gateway is set up so that routing has no effect, which no request would show by failing. Thread-safe. */
public final class GatewayWatch {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayWatch.class);
    private static final int WINDOW = 20;
    private static final long WARN_EVERY_NANOS = Duration.ofMinutes(10).toNanos();
    private static final long LATELY_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int MAX_PATH_CHARACTERS = 100;

    private final RequestMetrics metrics;
    // A balancer of two workers agrees with us half of the time by chance.
    private final Symptom disobeyed = new Symptom(WINDOW / 3);
    private final Symptom unreported = new Symptom(WINDOW / 2);
    private final Symptom unknownPaths = new Symptom(WINDOW / 2);

    GatewayWatch(RequestMetrics metrics) {
        this.metrics = metrics;
    }

    public void requested(Reason reason, String target) {
        if (unknownPaths.warrantsWarning(reason == Reason.UNKNOWN_PATH)) {
            String path = target.replaceFirst("(?s)\\?.*", "").replaceAll("[^!-~]", "?");
            LOG.warn(
                    "Many requests have paths whose prompts Warmpath cannot read, such as {}. They are placed by load, without salts. If the route rewrites them to an engine's API, run 'warmpath attach' on it.",
                    Ascii.truncate(path, MAX_PATH_CHARACTERS, "..."));
        }
    }

    /** For a request that we placed. */
    public void answered(Answerer answerer, boolean shadow) {
        if (answerer == Answerer.UNKNOWN) {
            metrics.servedByUnknown();
        }
        if (unreported.warrantsWarning(answerer == Answerer.UNKNOWN)) {
            LOG.warn(
                    "The gateway does not say which worker answered, so Warmpath cannot tell whether it is obeyed, and shadow mode compares nothing. The filter needs 'response_attributes: [upstream.address]', which 'warmpath attach' adds.");
        }
        if (!shadow && disobeyed.warrantsWarning(answerer == Answerer.OTHER_WORKER)) {
            LOG.warn(
                    "Warmpath is not obeyed: the gateway sends many requests to other workers than it names. 'warmpath check --gateway URL' tells the likely cause.");
        }
    }

    public boolean isDisobeyed() {
        return disobeyed.showedLately();
    }

    public boolean hidesWhoAnswered() {
        return unreported.showedLately();
    }

    public boolean sendsUnknownPaths() {
        return unknownPaths.showedLately();
    }

    /** Counts a symptom in one window of requests after another. */
    private static final class Symptom {
        private final int tolerated;
        private final Throttle warnings = new Throttle();

        @GuardedBy("this")
        private int requests;

        @GuardedBy("this")
        private int shown;

        @GuardedBy("this")
        private @Nullable Long lastShowedNanos;

        Symptom(int tolerated) {
            this.tolerated = tolerated;
        }

        /** True only for a request that shows it. */
        synchronized boolean warrantsWarning(boolean shows) {
            if (++requests > WINDOW) {
                requests = 1;
                shown = 0;
            }
            if (!shows || ++shown <= tolerated) {
                return false;
            }
            lastShowedNanos = System.nanoTime();
            return warnings.tryPass(WARN_EVERY_NANOS, lastShowedNanos);
        }

        synchronized boolean showedLately() {
            return lastShowedNanos != null && System.nanoTime() - lastShowedNanos < LATELY_NANOS;
        }
    }
}
