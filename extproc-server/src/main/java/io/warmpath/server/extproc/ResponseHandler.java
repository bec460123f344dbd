package io.warmpath.server.extproc;

import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import org.jspecify.annotations.Nullable;

/**
 * The response half of a stream: changes nothing, and tells the placement what it sees. It reports before it replies,
 * so that the router knows whatever the client knows. Its stream serialises all calls.
 */
final class ResponseHandler {
    /** Responses beyond this, such as big batches of embeddings, are not worth a second trip for their usage. */
    private static final long MAX_WATCHED_BYTES = 8 << 20;

    private final BodyModes modes;
    private final Outbox outbox;
    private final RequestReporter reporter;

    private @Nullable Placement placement;
    private @Nullable ResponseWatcher watcher;
    private @Nullable StreamEvents events;
    private boolean begun;
    private boolean ended;

    ResponseHandler(BodyModes modes, Outbox outbox, RequestReporter reporter) {
        this.reporter = reporter;
        this.modes = modes;
        this.outbox = outbox;
    }

    void onHeaders(HeaderBlock headers, @Nullable Decision decision, HeaderMutation additions) {
        Placement placed = decision == null ? null : decision.placement();
        placement = placed;
        if (placed != null) {

            placed.responded(headers.status());
            events = headers.isEventStream() && !headers.compressed() ? new StreamEvents(placed) : null;
            if (isWorthWatching(headers) && (placed.wantsResponseWatched() || reporter.wantsResponseWatched())) {
                watcher = new ResponseWatcher(placed);
            }
        }
        ProcessingResponse.Builder reply = Replies.responseHeaders(additions);
        if (placed != null && modes.response() == BodySendMode.NONE) {
            // A request body that is still coming, as a WebSocket's is, must not be buffered again.
            reply.setModeOverride(Replies.bodyModes(
                    modes.buffersRequest() ? BodySendMode.NONE : modes.request(),
                    watcher == null ? BodySendMode.NONE : BodySendMode.STREAMED));
        }
        outbox.send(reply.build());
        if (headers.endsStream()) {
            end();
        }
    }

    private static boolean isWorthWatching(HeaderBlock headers) {
        return headers.status() == 200
                && !headers.endsStream()
                && !headers.compressed()
                && headers.contentLength().orElse(0) <= MAX_WATCHED_BYTES;
    }

    void onBody(HttpBody chunk) {
        if (ended && modes.echoesResponse()) {
            return; // Envoy can repeat the last chunk of a long body
        }
        boolean learned = false;
        if (events != null) {
            // In duplex every chunk comes here, but an unwatched stream costs nothing after its first token.
            if (watcher != null || !events.hasBegun()) {
                events.read(chunk.getBody());
                learned = events.hasBegun() && reporter.firstToken();
            }
        } else if (!begun && placement != null && !chunk.getBody().isEmpty()) {
            begun = true;
            placement.firstOutput();
        }
        if (watcher != null) {
            watcher.read(chunk.getBody());
        }
        if (chunk.getEndOfStream()) {
            learned |= watcher != null;
            end();
        }
        if (learned) {
            outbox.attachToNext(DecisionMetadata.of(reporter.soFar()));
        }
        if (modes.echoesResponse()) {
            Replies.echoResponse(chunk.getBody(), chunk.getEndOfStream(), outbox);
        } else {
            outbox.send(Replies.RESPONSE_BODY_UNCHANGED);
        }
    }

    void onTrailers() {
        end();
        outbox.send(Replies.RESPONSE_TRAILERS_UNCHANGED);
    }

    boolean isWatching() {
        return watcher != null;
    }

    /** Also for a stream that just stops: clients hang up on the last event, before the body's formal end. */
    void end() {
        ended = true;
        if (watcher != null) {
            reporter.watched(watcher.finish().orElse(null), events == null ? 0 : events.outputs());
            watcher = null;
        }
        if (events != null && events.hasFailed()) {
            reporter.failedInStream();
        }
        if (placement != null) {
            placement.close();
        }
    }
}
