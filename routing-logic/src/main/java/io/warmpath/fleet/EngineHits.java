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

    private volatile Totals totals = Totals.NONE;

    @GuardedBy("this")
    private @Nullable Totals lastRead;

    public synchronized void scraped(Totals read) {
        Totals before = Objects.requireNonNullElse(lastRead, read);
        if (read.promptTokens < before.promptTokens || read.cachedTokens < before.cachedTokens) {
            before = Totals.NONE; // it has restarted
        }
        totals = new Totals(
                totals.promptTokens + read.promptTokens - before.promptTokens,
                totals.cachedTokens + read.cachedTokens - before.cachedTokens);
        lastRead = read;
    }

    public Totals totals() {
        return totals;
    }
}
