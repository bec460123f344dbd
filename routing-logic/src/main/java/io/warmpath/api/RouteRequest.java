package io.warmpath.api;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What the router is told about one request. Immutable. */
public final class RouteRequest {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    private final String path;
    private final ByteBuffer body;
    private final @Nullable Reason whyUnread;
    private @Nullable String model;
    private int @Nullable [] tokens;
    private @Nullable UnaryOperator<ByteBuffer> edit;
    private @Nullable String session;
    private @Nullable Set<String> subset;
    private boolean authenticated = true;
    private QueueHints hints = QueueHints.NONE;
    private Consumer<Duration> onWait = longest -> {};

    private RouteRequest(String target, ByteBuffer body, @Nullable Reason whyUnread) {
        int query = target.indexOf('?');
        this.path = query < 0 ? target : target.substring(0, query);
        this.body = body;
        this.whyUnread = whyUnread;
    }

    private RouteRequest with(Consumer<RouteRequest> change) {
        RouteRequest copy = new RouteRequest(path, body, whyUnread);
        copy.model = model;
        copy.tokens = tokens;
        copy.edit = edit;
        copy.session = session;
        copy.subset = subset;
        copy.authenticated = authenticated;
        copy.hints = hints;
        copy.onWait = onWait;
        change.accept(copy);
        return copy;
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

    /** A prompt that is already tokens. The array is read before {@link Router#submit} returns, and is not kept. */
    public static RouteRequest ofTokens(int[] tokens) {
        Objects.requireNonNull(tokens, "tokens");
        return new RouteRequest("", NO_BYTES, null).with(copy -> copy.tokens = tokens);
    }

    /** The same request, for this model or adapter unless its body names one. With neither, any worker may be chosen. */
    public RouteRequest forModel(@Nullable String name) {
        return with(copy -> copy.model = name);
    }

    /** The same request, routed on the array-backed body that {@code edit} returns. It runs on the router's executor. */
    public RouteRequest editedBy(UnaryOperator<ByteBuffer> edit) {
        return with(copy -> copy.edit = edit);
    }

    /** The same request, as one of a session whose requests should stay on one worker. Null or empty names none. */
    public RouteRequest inSession(@Nullable String name) {
        return with(copy -> copy.session = name == null || name.isEmpty() ? null : name);
    }

    /** The same request, allowed only on these servers, each an {@code ip:port} or an IP address. Null allows all. */
    public RouteRequest within(@Nullable Set<String> endpoints) {
        return with(copy -> copy.subset = endpoints);
    }

    /** The same request. If the workers would not let its client in, the router sends them nothing of it. */
    public RouteRequest authenticated(boolean isAuthenticated) {
        return with(copy -> copy.authenticated = isAuthenticated);
    }

    /**
     * The same request, with what decides its place in a queue.
     *
     * @param onWait told the longest that the decision will take, if the request has to wait. It can be called on any
     *     thread, even just after the decision. The router then no longer needs the body.
     */
    public RouteRequest queuedBy(QueueHints hints, Consumer<Duration> onWait) {
        return with(copy -> {
            copy.hints = hints;
            copy.onWait = onWait;
        });
    }

    /** The path, without its query. */
    public String path() {
        return path;
    }

    public ByteBuffer body() {
        return body.duplicate();
    }

    /** The reason given to {@link #unread}, or null for other requests. */
    public @Nullable Reason whyUnread() {
        return whyUnread;
    }

    public int @Nullable [] tokens() {
        return tokens;
    }

    public @Nullable String model() {
        return model;
    }

    public @Nullable UnaryOperator<ByteBuffer> edit() {
        return edit;
    }

    public @Nullable String session() {
        return session;
    }

    public @Nullable Set<String> subset() {
        return subset;
    }

    public boolean isAuthenticated() {
        return authenticated;
    }

    public QueueHints hints() {
        return hints;
    }

    public Consumer<Duration> onWait() {
        return onWait;
    }
}
