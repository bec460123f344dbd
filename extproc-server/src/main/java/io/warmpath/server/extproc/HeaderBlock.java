package io.warmpath.server.extproc;

import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The few things that we read from a request's or a response's headers.
 *
 * @param path with its query, as the engine will get it
 * @param isTunnel whether the body is a conversation, such as a WebSocket's, which must not be waited for
 */
record HeaderBlock(
        String path,
        int status,
        OptionalLong contentLength,
        boolean compressed,
        boolean isEventStream,
        boolean hasOrigin,
        boolean isTunnel,
        boolean endsStream) {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

    /** For a filter that is set to skip them. */
    static final HeaderBlock UNSEEN = new HeaderBlock("", 0, OptionalLong.empty(), false, false, false, false, false);

    static HeaderBlock ofResponse(HttpHeaders headers) {
        return of(headers, UnaryOperator.identity());
    }

    static HeaderBlock of(HttpHeaders headers, UnaryOperator<String> toEnginePath) {
        String path = "";
        int status = 0;
        OptionalLong contentLength = OptionalLong.empty();
        boolean compressed = false;
        boolean isEventStream = false;
        boolean hasOrigin = false;
        boolean isTunnel = false;
        for (HeaderValue header : headers.getHeaders().getHeadersList()) {
            switch (header.getKey()) {
                case ":path" -> path = toEnginePath.apply(text(header));
                case ":status" -> status = (int) number(header).orElse(0);
                case "content-length" -> contentLength = number(header);
                case "content-encoding" -> compressed |= !text(header).equalsIgnoreCase("identity");
                case "content-type" -> {
                    isEventStream = text(header).startsWith("text/event-stream");
                    isTunnel |= text(header).startsWith("application/grpc");
                }
                case "upgrade" -> isTunnel |= !text(header).equalsIgnoreCase("h2c");
                case ":method" -> isTunnel |= text(header).equals("CONNECT");
                case "origin" -> hasOrigin = true;
                default -> {}
            }
        }
        return new HeaderBlock(
                path, status, contentLength, compressed, isEventStream, hasOrigin, isTunnel, headers.getEndOfStream());
    }

    /** The first value of a header whose name is in lower case, as Envoy's are. */
    static @Nullable String valueOf(String name, HttpHeaders headers) {
        for (HeaderValue header : headers.getHeaders().getHeadersList()) {
            if (header.getKey().equals(name)) {
                return text(header);
            }
        }
        return null;
    }

    static String text(HeaderValue header) {
        return header.getRawValue().isEmpty()
                ? header.getValue()
                : header.getRawValue().toStringUtf8();
    }

    private static OptionalLong number(HeaderValue header) {
        String text = text(header);
        return NUMBER.matcher(text).matches() ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }
}
