package io.warmpath.server.status;

import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.GainMeter;
import io.warmpath.server.observe.HitHistory;
import io.warmpath.server.observe.HitHistory.Hits;
import io.warmpath.server.observe.RequestRecord;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/** The last quarter of an hour in a few figures. */
final class Gain {
    /** A heading, its figure, and what that rests on. */
    record Figure(String name, String value, String note) {}

    private Gain() {}

    static List<Figure> of(Status status) {
        GainMeter meter = status.server().observer().gain();
        Instant now = status.time();
        Hits expected = meter.expected.total(now);
        Hits real = meter.engines.total(now);
        Figure cached = real.promptTokens() > 0
                ? new Figure(
                        "Cached",
                        Words.percent(real.share()),
                        "by the engines' count"
                                + (status.server().isShadow()
                                        ? ""
                                        : "; Warmpath expected " + Words.percent(expected.share())))
                : new Figure(
                        "Cached",
                        Words.percent((status.server().isShadow() ? meter.gateway.total(now) : expected).share()),
                        "Warmpath's prediction; the engines give no count");
        if (status.server().isShadow()) {
            return List.of(
                    cached,
                    new Figure(
                            "On the gateway's workers",
                            Words.percent(meter.gateway.total(now).share()),
                            "expected to be cached"),
                    new Figure(
                            "On Warmpath's workers",
                            Words.percent(expected.share()),
                            "expected, on the caches that the gateway built"),
                    firstToken(status));
        }
        Hits ours = meter.compared.total(now);
        Hits balanced = meter.balanced.total(now);
        return List.of(
                cached,
                new Figure("With plain balancing", Words.percent(balanced.share()), "estimated on the same requests"),
                new Figure(
                        "GPU time saved",
                        Words.duration(balanced.prefillSeconds() - ours.prefillSeconds()),
                        Words.number(ours.cachedTokens() - balanced.cachedTokens()) + " tokens not computed"
                                + (status.workers().stream()
                                                .anyMatch(member -> member.watched()
                                                        .worker()
                                                        .load()
                                                        .hasMeasuredSpeed())
                                        ? ""
                                        : ", at an assumed speed")),
                firstToken(status));
    }

    private static Figure firstToken(Status status) {
        Instant since = status.time().minus(HitHistory.SPAN);
        long[] nanos = status.requests().stream()
                .takeWhile(request -> request.decision().time().isAfter(since))
                .map(RequestRecord::ending)
                .filter(Objects::nonNull)
                .mapToLong(Ending::firstTokenNanos)
                .filter(time -> time != Ending.UNSEEN)
                .sorted()
                .toArray();
        return nanos.length == 0
                ? new Figure("First token", "–", "no stream was sampled")
                : new Figure(
                        "First token",
                        Words.nanos(nanos[nanos.length / 2]),
                        "median of " + Words.count(nanos.length, "sample") + "; p90 "
                                + Words.nanos(nanos[nanos.length * 9 / 10]));
    }
}
