package io.warmpath.e2e.overload;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One run's figures, over a window that leaves out its warm-up. */
final class Tally {
    private final long fromNanos;
    private final long toNanos;
    private final List<Exchange> exchanges = new ArrayList<>();
    private long closedNanos;
    private long broken;

    Tally(long fromNanos, long toNanos) {
        this.fromNanos = fromNanos;
        this.toNanos = toNanos;
    }

    Exchange add(Exchange exchange) {
        exchanges.add(exchange);
        return exchange;
    }

    void close(long nowNanos, long brokenConnections) {
        closedNanos = nowNanos;
        broken = brokenConnections;
    }

    /** A chat that was never answered counts as waiting until the run closed. */
    double chatFirstTokenMillis(double quantile) {
        double[] millis = exchanges.stream()
                .filter(exchange -> exchange.policyClass.equals(Traffic.CHAT) && isInWindow(exchange.dueNanos))
                .mapToDouble(chat ->
                        (double) ((chat.firstTokenNanos == 0 ? closedNanos : chat.firstTokenNanos) - chat.dueNanos)
                                / 1e6)
                .sorted()
                .toArray();
        return millis[(int) Math.ceil(quantile * millis.length) - 1];
    }

    /** Tokens computed: output, and prompts as far as they were not cached. */
    double tokensPerSecond() {
        double tokens = served().mapToDouble(
                        exchange -> exchange.promptTokens - exchange.cachedTokens + exchange.outputTokens)
                .sum();
        return tokens * 1e9 / (double) (toNanos - fromNanos);
    }

    double promptTokens(String policyClass) {
        return served().filter(exchange -> exchange.policyClass.equals(policyClass))
                .mapToDouble(exchange -> exchange.promptTokens)
                .sum();
    }

    double batchWaitedShare() {
        return served().filter(exchange -> !exchange.policyClass.equals(Traffic.CHAT))
                .mapToInt(exchange -> exchange.waited ? 1 : 0)
                .average()
                .orElse(0);
    }

    long waited() {
        return served().filter(exchange -> exchange.waited).count();
    }

    long rejected() {
        return exchanges.stream().filter(exchange -> exchange.status == 429).count();
    }

    /** Only batch may be rejected. */
    double failures() {
        return (double) (broken
                + exchanges.stream()
                        .filter(exchange -> exchange.status > 200
                                && (exchange.status != 429 || exchange.policyClass.equals(Traffic.CHAT)))
                        .count());
    }

    private Stream<Exchange> served() {
        return exchanges.stream().filter(exchange -> exchange.status == 200 && isInWindow(exchange.endNanos));
    }

    private boolean isInWindow(long nanos) {
        return nanos != 0 && nanos - fromNanos >= 0 && nanos - toNanos < 0;
    }
}
