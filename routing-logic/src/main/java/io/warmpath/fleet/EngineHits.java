package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An engine's own count of prompt tokens and of those that it had cached, from any sender. Thread-safe. */
public final class EngineHits {
    /** Since we first read its metrics, and across its restarts. */
    public record Totals(long promptTokens, long cachedTokens) {
        public static final Totals NONE = new Totals(0, 0);
    }

    /** Its counters as they stand. */
    public record Reading(long promptTokens, long cachedTokens, long loadedTokens) {
        public static final Reading NONE = new Reading(0, 0, 0);
    }

    private volatile Totals totals = Totals.NONE;

    @GuardedBy("this")
    private @Nullable Reading lastRead;

    /** Loaded tokens are hits only if it {@code offloads}. Otherwise a prefill worker has computed them. */
    public synchronized void scraped(Reading read, boolean offloads) {
        Reading before = Objects.requireNonNullElse(lastRead, read);
        if (read.promptTokens < before.promptTokens
                || read.cachedTokens < before.cachedTokens
                || read.loadedTokens < before.loadedTokens) {
            before = Reading.NONE; // it has restarted
        }
        totals = new Totals(
                totals.promptTokens + read.promptTokens - before.promptTokens,
                totals.cachedTokens
                        + read.cachedTokens
                        - before.cachedTokens
                        + (offloads ? read.loadedTokens - before.loadedTokens : 0));
        lastRead = read;
    }

    public Totals totals() {
        return totals;
    }
}
