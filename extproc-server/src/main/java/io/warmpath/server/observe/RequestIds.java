package io.warmpath.server.observe;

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
                requestId == null ? "" : requestId.substring(0, Math.min(MAX_ID_CHARACTERS, requestId.length())),
                traceparent != null && TRACEPARENT.matcher(traceparent).matches() ? traceparent : "");
    }

    String traceId() {
        return traceparent.isEmpty() ? "" : traceparent.substring(3, 35);
    }
}
