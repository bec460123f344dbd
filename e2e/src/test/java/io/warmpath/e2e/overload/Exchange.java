package io.warmpath.e2e.overload;

import java.net.http.HttpResponse;
import java.util.concurrent.Flow;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a client has seen of one response. A time is 0 until it has come. */
final class Exchange implements Flow.Subscriber<String> {
    private static final Pattern USAGE = Pattern.compile("\"(prompt|cached|completion)_tokens\":(\\d+)");

    final String policyClass;
    final long dueNanos;
    volatile int status;
    volatile boolean waited;
    volatile long firstTokenNanos;
    volatile long endNanos;
    volatile int promptTokens;
    volatile int cachedTokens;
    volatile int outputTokens;

    Exchange(String policyClass, long dueNanos) {
        this.policyClass = policyClass;
        this.dueNanos = dueNanos;
    }

    HttpResponse.BodySubscriber<Void> onHeaders(HttpResponse.ResponseInfo response) {
        status = response.statusCode();
        waited = response.headers().firstValueAsLong("x-warmpath-queued-ms").orElse(0) > 0;
        return HttpResponse.BodySubscribers.fromLineSubscriber(this);
    }

    @Override
    public void onSubscribe(Flow.Subscription lines) {
        lines.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(String line) {
        if (firstTokenNanos == 0 && status == 200 && line.contains("{")) {
            firstTokenNanos = System.nanoTime();
        }
        for (Matcher count = USAGE.matcher(line); count.find(); ) {
            int tokens = Integer.parseInt(count.group(2));
            switch (count.group(1)) {
                case "prompt" -> promptTokens = tokens;
                case "cached" -> cachedTokens = tokens;
                default -> outputTokens = tokens;
            }
        }
    }

    @Override
    public void onError(Throwable failure) {
        // The response's future fails too, and is counted.
    }

    @Override
    public void onComplete() {
        endNanos = System.nanoTime();
    }
}
