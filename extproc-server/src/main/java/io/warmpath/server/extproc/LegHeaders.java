package io.warmpath.server.extproc;

import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.warmpath.fleet.WorkerId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The client's headers that a prefill leg carries: all that are about the request, and so its credentials.
 *
 * @param addedId for both legs, if the client sent none. Older versions of vLLM find the KV state by it
 */
record LegHeaders(
        List<Map.Entry<String, String>> clients, @Nullable String addedId) {
    static final LegHeaders NONE = new LegHeaders(List.of(), null);
    private static final String REQUEST_ID = "x-request-id";

    /** With these, SGLang can be set to override a body's bootstrap fields. */
    private static final List<String> OVERRIDES = List.of(
            "x-override-bootstrap-host",
            "x-override-bootstrap-port",
            "x-override-bootstrap-room",
            "x-override-disagg-prefill-dp-rank");

    private static final Pattern ABOUT_CONNECTION = Pattern.compile(
            "connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|host|http2-settings|content-length|accept-encoding|proxy-.*|x-envoy-.*");

    /** The JDK's client refuses anything else. */
    private static final Pattern NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

    private static final Pattern VALUE = Pattern.compile("[\\t\\p{Print}]*");

    static LegHeaders of(HttpHeaders headers) {
        List<Map.Entry<String, String>> kept = new ArrayList<>();
        for (HeaderValue header : headers.getHeaders().getHeadersList()) {
            String name = header.getKey();
            String value = HeaderBlock.text(header);
            if (NAME.matcher(name).matches()
                    && VALUE.matcher(value).matches()
                    && !ABOUT_CONNECTION.matcher(name).matches()
                    && !OVERRIDES.contains(name)
                    && !Steering.STRIP.getRemoveHeadersList().contains(name)) {
                kept.add(Map.entry(name, value));
            }
        }
        return new LegHeaders(
                kept,
                HeaderBlock.valueOf(REQUEST_ID, headers) == null
                        ? UUID.randomUUID().toString()
                        : null);
    }

    List<Map.Entry<String, String>> to(WorkerId prefiller) {
        List<Map.Entry<String, String>> all = new ArrayList<>(clients);
        prefiller.rank().ifPresent(rank -> all.add(Map.entry(Steering.RANK, Integer.toString(rank))));
        if (addedId != null) {
            all.add(Map.entry(REQUEST_ID, addedId));
        }
        return all;
    }

    HeaderMutation forDecodeLeg(HeaderMutation steering, boolean isSplit) {
        HeaderMutation.Builder changes = steering.toBuilder().addAllRemoveHeaders(OVERRIDES);
        return (isSplit && addedId != null ? changes.addSetHeaders(Steering.header(REQUEST_ID, addedId)) : changes)
                .build();
    }
}
