package io.warmpath.server.extproc;

import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Answerer;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.observe.ProbeReport;
import io.warmpath.server.observe.RequestRecord;
import io.warmpath.server.recording.Recorder;
import org.jspecify.annotations.Nullable;

/**
 * Tells the observer and the recorder of one request's decision, of who answered it and of how it ended, and words the same
 * for the response's headers. Its stream serialises all calls.
 */
final class RequestReporter {
    private final Observer observer;
    private final @Nullable Recorder recorder;
    private final long arrivalNanos = System.nanoTime();
    private final boolean decisionHeaders;
    private final boolean shadow;

    private boolean counted;
    private boolean isProbe;
    private boolean hadSteeringHeader;
    private @Nullable RoutingDecision decided;
    private @Nullable RequestRecord record;
    private Recorder.@Nullable Entry recorded;
    private Ending.Outcome outcome = Ending.Outcome.NO_RESPONSE;
    private int status;
    private String answeredBy = "";
    private long headersNanos = Ending.UNSEEN;
    private long firstTokenNanos = Ending.UNSEEN;
    private ResponseWatcher.@Nullable Usage usage;
    private int outputTokens = Ending.UNSEEN;

    RequestReporter(ProcessorContext context, ServerConfig config) {
        this.observer = context.observer();
        this.recorder = context.recorder();
        this.decisionHeaders = config.decisionHeaders();
        this.shadow = config.routing().steering().shadow();
    }

    void sawHeaders(HttpHeaders headers) {
        isProbe = HeaderBlock.valueOf(ProbeReport.HEADER, headers) != null;
        hadSteeringHeader = isProbe && Steering.hasSteeringHeader(headers);
    }

    /** For a request that needs no decision. */
    void leaveUncounted() {
        counted = true;
    }

    /** Only the first call counts. A request that was steered before its length showed has been counted already. */
    void count(Decided made, String path, QueueHints hints, boolean goesUnsalted) {
        if (counted) {
            return;
        }
        counted = true;
        decided = made.decision();
        record = observer.decided(made);
        if (!isProbe) {
            observer.gateway().requested(made.decision().reason(), path);
            recorded = recorder == null ? null : recorder.begin(made, hints, sinceArrival());
        }
        if (goesUnsalted && made.decision().outcome() != Decision.Outcome.REFUSE) {
            observer.metrics().unsalted();
        }
    }

    void responded(int responseStatus, String address) {
        status = responseStatus;
        outcome = Ending.Outcome.of(responseStatus);
        answeredBy = address;
        headersNanos = sinceArrival();
    }

    /** The gateway may keep the stream of a refused request open for a while. */
    void refused(int replyStatus) {
        status = replyStatus;
        outcome = Ending.Outcome.REFUSED;
        end();
    }

    boolean wantsResponseWatched() {
        return recorded != null && recorded.isSample();
    }

    /** Returns false unless this is news. */
    boolean firstToken() {
        boolean isNews = firstTokenNanos == Ending.UNSEEN;
        firstTokenNanos = isNews ? sinceArrival() : firstTokenNanos;
        return isNews;
    }

    /** A stream's events stand in for its tokens if the engine gave no count of them at the end. */
    void watched(ResponseWatcher.@Nullable Usage counts, int events) {
        usage = counts;
        int counted = counts == null ? Ending.UNSEEN : counts.outputTokens().orElse(Ending.UNSEEN);
        outputTokens = counted <= 0 && events > 0 ? events : counted;
    }

    void failedInStream() {
        outcome = Ending.Outcome.FAILED_IN_STREAM;
    }

    Ending soFar() {
        return new Ending(
                outcome,
                status,
                answeredBy,
                headersNanos,
                firstTokenNanos,
                sinceArrival(),
                usage == null ? Ending.UNSEEN : usage.promptTokens(),
                usage == null ? Ending.UNSEEN : usage.cachedTokens().orElse(Ending.UNSEEN),
                outputTokens);
    }

    /** Safe to repeat. */
    void end() {
        if (record == null || decided == null) {
            return;
        }
        Ending ending = soFar();
        observer.ended(record, decided, ending);
        record = null;
        if (recorded != null) {
            recorded.end(ending);
        }
    }

    private long sinceArrival() {
        return System.nanoTime() - arrivalNanos;
    }

    /** Moves the placement to whoever answered, and returns what to add to the response. */
    HeaderMutation answeredBy(String address, Decision decision) {
        Placement placement = decision.placement();
        Answerer answerer = Answerer.of(address, placement);
        if (placement != null && !address.isEmpty()) {
            placement.servedBy(address);
        }
        if (placement != null && !isProbe) {
            observer.gateway().answered(answerer, shadow);
        }
        return responseHeaders(decision, answerer);
    }

    HeaderMutation responseHeaders(Decision made, Answerer answerer) {
        HeaderMutation headers = decisionHeaders ? Steering.explanation(made) : HeaderMutation.getDefaultInstance();
        if (!isProbe) {
            return headers;
        }
        ProbeReport report = ProbeReport.of(made, answerer, shadow, hadSteeringHeader);
        return headers.toBuilder()
                .addSetHeaders(Steering.header(ProbeReport.HEADER, report.text()))
                .build();
    }
}
