package io.warmpath.api;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the router is told about one HTTP request. */
public final class RouteRequest {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    private final String path;
    private final ByteBuffer body;
    private final @Nullable Reason whyUnread;

    private final @Nullable String session;

    private final @Nullable Set<String> subset;
    private final QueueHints hints;
    private final Consumer<Duration> onWait;

    private RouteRequest(String target, ByteBuffer body, @Nullable Reason whyUnread) {
        this(target, body, whyUnread, null, null, QueueHints.NONE, longest -> {});
    }

    private RouteRequest(
            String target,
            ByteBuffer body,
            @Nullable Reason whyUnread,
            @Nullable String session,
            @Nullable Set<String> subset,
            QueueHints hints,
            Consumer<Duration> onWait) {
        this.subset = subset;
        this.session = session;
        this.hints = hints;
        this.onWait = onWait;
        int query = target.indexOf('?');
        this.path = query < 0 ? target : target.substring(0, query);
        this.body = body;
        this.whyUnread = whyUnread;
    }

    /** A request whose whole body lies in an array-backed buffer, which is not copied. */
    public static RouteRequest of(String path, ByteBuffer body) {
        if (!body.hasArray()) {
            throw new IllegalArgumentException("the body must be backed by an accessible array");
        }
        return new RouteRequest(path, body, null);
    }

    /** A request whose body is not available, for the given reason. */
    public static RouteRequest unread(String path, Reason why) {
        return new RouteRequest(path, NO_BYTES, why);
    }

    /** The same request, as one of a session whose requests should stay on one worker. Null or empty names none. */
    public RouteRequest inSession(@Nullable String name) {
        return new RouteRequest(
                path, body, whyUnread, name == null || name.isEmpty() ? null : name, subset, hints, onWait);
    }

    /** The same request, allowed only on these servers, each an {@code ip:port} or an IP address. Null allows all. */
    public RouteRequest within(@Nullable Set<String> endpoints) {
        return new RouteRequest(path, body, whyUnread, session, endpoints, hints, onWait);
    }

    public @Nullable Set<String> subset() {
        return subset;
    }

    /**
     * The same request, with what decides its place in a queue.
     *
     * @param onWait told the longest that the decision will take, if the request has to wait. It can be called on any
     *     thread, even just after the decision. The router then no longer needs the body.
     */
    public RouteRequest queuedBy(QueueHints hints, Consumer<Duration> onWait) {
        return new RouteRequest(path, body, whyUnread, session, subset, hints, onWait);
    }

    public QueueHints hints() {
        return hints;
    }

    public Consumer<Duration> onWait() {
        return onWait;
    }

    public @Nullable String session() {
        return session;
    }

    /** The path, without its query. */
    public String path() {
        return path;
    }

    public ByteBuffer body() {
        return body.duplicate();
    }

    /** Why there is no body, or null if there is one. */
    public @Nullable Reason whyUnread() {
        return whyUnread;
    }
}
