package io.warmpath.server.extproc;

import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Answerer;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.observe.ProbeReport;

/** Tells the observer of one request's decision and of who answered it, and words the same for the response's headers. */
final class RequestReporter {
    private final Observer observer;
    private final boolean decisionHeaders;
    private final boolean shadow;

    private boolean counted;
    private boolean isProbe;
    private boolean hadSteeringHeader;

    RequestReporter(Observer observer, ServerConfig config) {
        this.observer = observer;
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
    void count(Decided decided, String path, boolean goesUnsalted) {
        if (counted) {
            return;
        }
        counted = true;
        observer.decided(decided);
        if (!isProbe) {
            observer.gateway().requested(decided.decision().reason(), path);
        }
        if (goesUnsalted && decided.decision().outcome() != Decision.Outcome.REFUSE) {
            observer.metrics().unsalted();
        }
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
