package io.warmpath.server.config;

import java.net.URI;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What is logged, traced and recorded.
 *
 * @param otlpEndpoint where spans go, over OTLP/HTTP; null for nowhere
 */
public record ObserveConfig(
        LogFormat logFormat,
        boolean logDecisions,
        @Nullable URI otlpEndpoint,
        @Nullable RecordConfig recording) {
    /** How a line of the log is written. */
    public enum LogFormat {
        TEXT,
        JSON
    }

    static ObserveConfig read(Setting section, Path namedIn, @Nullable Path recordFlag) {
        Function<String, Setting> keys = section.section("log_format", "log_decisions", "otlp_endpoint", "record");
        Setting format = keys.apply("log_format");
        Setting endpoint = keys.apply("otlp_endpoint");
        return new ObserveConfig(
                format.isSet() ? format.oneOf(LogFormat.class) : LogFormat.TEXT,
                keys.apply("log_decisions").flag(false),
                endpoint.isSet() ? endpoint.parsed("a URL", ObserveConfig::tracesUrl) : null,
                RecordConfig.read(keys.apply("record"), namedIn, recordFlag));
    }

    private static URI tracesUrl(String text) {
        URI url = Addresses.httpUrl(text, "http://collector:4318");
        return url.getPath().length() <= 1 ? url.resolve("/v1/traces") : url;
    }
}
