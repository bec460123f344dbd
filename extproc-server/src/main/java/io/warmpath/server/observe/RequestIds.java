package io.warmpath.server.observe;

import com.google.common.base.Ascii;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What ties a decision to other systems' records. Each is empty if the request has none.
 *
 * @param traceparent a valid W3C {@code traceparent} header, or empty
 */
public record RequestIds(String requestId, String traceparent) {
    public static final RequestIds NONE = new RequestIds("", "");

    private static final int MAX_ID_CHARACTERS = 128;
    private static final Pattern TRACEPARENT = Pattern.compile("00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}");

    public static RequestIds of(@Nullable String requestId, @Nullable String traceparent) {
        return new RequestIds(
                requestId == null ? "" : cut(requestId),
                traceparent != null && TRACEPARENT.matcher(traceparent).matches() ? traceparent : "");
    }

    private static String cut(String id) {
        return Ascii.truncate(id, MAX_ID_CHARACTERS, "");
    }

    /** A long id is known by its start. */
    public boolean matches(String id) {
        return !id.isEmpty() && (requestId.equals(cut(id)) || (traceparent.startsWith(id, 3) && id.equals(traceId())));
    }

    String traceId() {
        return traceparent.isEmpty() ? "" : traceparent.substring(3, 35);
    }
}
