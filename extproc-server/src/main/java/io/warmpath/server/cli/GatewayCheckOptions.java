package io.warmpath.server.cli;

import io.warmpath.server.engine.Finding;
import io.warmpath.server.gatewaycheck.GatewayCheck;
import io.warmpath.server.gatewaycheck.GatewayClient;
import io.warmpath.settings.InvalidSettingException;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code check} that test a running gateway. */
final class GatewayCheckOptions {
    @Option(
            names = "--gateway",
            paramLabel = "URL",
            description = "Send a few tiny chats through this gateway, and report each link.")
    private @Nullable String gateway;

    @Option(
            names = "--header",
            paramLabel = "'NAME: VALUE'",
            description = "A header that the gateway or the engines want, such as Authorization or Host.")
    private List<String> headers = new ArrayList<>();

    @Option(
            names = "--model",
            paramLabel = "NAME",
            description = "The chats' model. Default: the first that the gateway lists.")
    private @Nullable String model;

    @Option(
            names = "--admin",
            paramLabel = "HOST:PORT",
            description = "Where the gateway's Envoy serves /stats/prometheus.")
    private @Nullable String admin;

    /** Null if no gateway was given. */
    @Nullable
    List<Finding> run() {
        if (gateway == null) {
            if (!headers.isEmpty() || model != null || admin != null) {
                throw new InvalidSettingException("--header, --model and --admin go with --gateway URL");
            }
            return null;
        }
        System.setProperty("jdk.httpclient.allowRestrictedHeaders", "host");
        return new GatewayCheck(
                        new GatewayClient(url("--gateway", gateway), parsedHeaders()),
                        admin == null ? null : new GatewayClient(url("--admin", admin), Map.of()))
                .run(model);
    }

    private static URI url(String flag, String text) {
        URI url = Flags.parsed(flag, text.contains("://") ? text : "http://" + text, URI::create);
        if (url.getHost() == null
                || url.getPort() > 65_535
                || url.getRawQuery() != null
                || url.getRawFragment() != null
                || !url.getScheme().matches("(?i)https?")) {
            throw new InvalidSettingException(flag + ": expected a URL such as http://127.0.0.1:10000");
        }
        return url;
    }

    private Map<String, String> parsedHeaders() {
        Map<String, String> parsed = new LinkedHashMap<>();
        for (String header : headers) {
            // The message must not quote a key.
            if (!header.matches("(?i)(?!(connection|content-length|expect|upgrade):)[\\w.-]+:\\p{Print}*")) {
                throw new InvalidSettingException(
                        "--header: expected 'NAME: VALUE' in ASCII, and not a header that frames the request");
            }
            int colon = header.indexOf(':');
            parsed.put(header.substring(0, colon), header.substring(colon + 1).strip());
        }
        return parsed;
    }
}
