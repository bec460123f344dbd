package io.warmpath.api;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What the router is told about one HTTP request. */
public final class RouteRequest {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    private final String path;
    private final ByteBuffer body;
    private final @Nullable Reason whyUnread;

    private RouteRequest(String target, ByteBuffer body, @Nullable Reason whyUnread) {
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
