package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Envoy's load-balancing policies: the one that obeys Warmpath, and those that it falls back on. */
public final class Balancers {
    private static final String POLICY = """
            - typed_extension_config:
                name: envoy.load_balancing_policies.${name}
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.load_balancing_policies.${name}.v3.${message}
                  ${settings}
            """;

    private static final String OVERRIDE_HOST = """
            # Warmpath names workers in metadata, which no client can set. Addresses outside the cluster are ignored.
            override_host_sources:
            - metadata: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint}]}
            ${selectedHost}
            fallback_policy:  # for requests that Warmpath does not steer
              policies:
              ${fallback}
            """;

    private static final String SELECTED_HOST =
            "selected_host_key: {key: envoy.lb, path: [{key: x-gateway-destination-endpoint-served}]}";

    public static final String ROUND_ROBIN = policy("round_robin", Map.of());
    public static final String LEAST_REQUEST = policy("least_request", Map.of());

    private Balancers() {}

    /** An item of {@code policies}, by a name such as {@code ring_hash}. The settings' values are YAML on one line. */
    public static String policy(String name, Map<String, String> settings) {
        return item(
                name,
                settings.entrySet().stream()
                        .map(setting -> setting.getKey() + ": " + setting.getValue())
                        .collect(joining("\n")));
    }

    /** A cluster's {@code load_balancing_policy}. */
    public static String overrideHost(EnvoyVersion version, String fallback) {
        return "load_balancing_policy:\n  policies:\n"
                + overrideHostItem(version, fallback).indent(2);
    }

    public static String overrideHostItem(EnvoyVersion version, String fallback) {
        return item(
                "override_host",
                YamlText.of(OVERRIDE_HOST)
                        .with("selectedHost", version.reportsServedEndpoint() ? SELECTED_HOST : "")
                        .with("fallback", fallback)
                        .fill());
    }

    private static String item(String name, String settings) {
        String message = Pattern.compile("(?:^|_)(.)")
                .matcher(name)
                .replaceAll(start -> start.group(1).toUpperCase(Locale.ROOT));
        return YamlText.of(POLICY)
                .with("name", name)
                .with("message", message)
                .with("settings", settings)
                .fill();
    }
}
