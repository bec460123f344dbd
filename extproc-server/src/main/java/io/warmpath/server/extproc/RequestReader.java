package io.warmpath.server.extproc;

import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.log.FaultLog;
import io.warmpath.prompt.ModelField;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.pools.ModelDirectory;
import io.warmpath.server.security.BodyEdit;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes what the router is asked out of one request's headers and body: its model's served name, and its edits. */
record RequestReader(
        ProcessorContext context,
        ServerConfig config,
        HeaderBlock headers,
        RequestAttributes attributes,
        ModelDirectory models) {
    private static final Logger LOG = LoggerFactory.getLogger(RequestReader.class);

    /** Hears of the body that is to go on in place of the client's. It is called off the stream's thread. */
    interface EditListener {
        void edited(ByteBuffer body, boolean salted);
    }

    static RequestReader of(
            ProcessorContext context, ServerConfig config, HeaderBlock headers, RequestAttributes attributes) {
        return new RequestReader(
                context,
                config,
                headers,
                attributes,
                new ModelDirectory(config, context.pools(), attributes.pool(), attributes.poolIsFixed()));
    }

    /** Whether a refusal is better than passing the body on unread. */
    boolean mustReadBody() {
        return !config.routing().steering().shadow()
                && (config.tenants().saltRequired()
                        || config.routing().steering().prefill().editsBodies()
                        || attributes.modelRewrite() != null
                        || models.dependsOnModel());
    }

    /** Whether more than a cache hit depends on the body. */
    boolean needsBody() {
        return mustReadBody()
                || (!config.routing().steering().shadow() && config.tenants().salted());
    }

    RouteRequest withoutBody(Reason why) {
        String asked = ModelListing.modelIn(headers.path());
        return RouteRequest.unread(headers.path(), why).forModel(asked == null ? null : models.servedName(asked));
    }

    /** @param whyUnread null if the router may read the prompt; otherwise the body is only edited, and searched for its model */
    CompletableFuture<RouteRequest> withBody(ByteBuffer body, @Nullable Reason whyUnread, EditListener listener) {
        boolean scans = whyUnread != null || models.redirects();
        if (!scans || (body.remaining() <= BodyGate.SMALL_BYTES && !ModelField.isCompressed(body))) {
            return CompletableFuture.completedFuture(read(body, scans, whyUnread, listener));
        }
        return CompletableFuture.supplyAsync(() -> read(body, true, whyUnread, listener), context.scanner())
                .exceptionally(fault -> {
                    FaultLog.report(LOG, "Searching a body for its model failed", fault);
                    return withoutBody(Reason.INTERNAL_ERROR);
                });
    }

    private RouteRequest read(ByteBuffer body, boolean scans, @Nullable Reason whyUnread, EditListener listener) {
        String inBody = scans && attributes.modelRewrite() == null ? ModelField.nameIn(body) : null;
        String asked = inBody != null ? inBody : attributes.modelRewrite();
        String model = asked == null ? null : models.servedName(asked);
        BodyEdit edit = BodyEdit.of(
                headers.path(),
                attributes.hints().tenant(),
                Objects.equals(model, inBody) ? null : model,
                config,
                context.secret());
        UnaryOperator<ByteBuffer> apply = original -> {
            ByteBuffer result = edit.applyTo(original);
            if (result == null) {
                return original;
            }
            listener.edited(result, edit.salt() != null);
            return result;
        };
        if (whyUnread == null) {
            RouteRequest request = RouteRequest.of(headers.path(), body).forModel(model);
            return edit.isEmpty() ? request : request.editedBy(apply);
        }
        if (!edit.isEmpty()) {
            ByteBuffer unused = apply.apply(body);
        }
        return RouteRequest.unread(headers.path(), whyUnread).forModel(model);
    }
}
