package io.warmpath.gateway.attach;

import io.warmpath.gateway.EnvoyVersion;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayWarnings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What in a user's bootstrap keeps Warmpath from some requests, or hides its stats. */
final class BootstrapWarnings {
    private static final String ENVOYS_IDLE_TIMEOUT = "300s";
    private static final Pattern WHOLE_SECONDS = Pattern.compile("(\\d{1,9})(?:\\.\\d+)?s");

    private BootstrapWarnings() {}

    static List<String> ofManager(YamlDocument document, YamlNode manager, FilterOptions options) {
        List<String> warnings = new ArrayList<>();
        BiConsumer<YamlNode, String> warn = (node, text) -> warnings.add(document.placeOf(node) + ": " + text);
        manager.at("http_filters")
                .items()
                .filter(filter -> filter.at("typed_config", "@type").text.endsWith(".StatefulSession"))
                .forEach(filter -> warn.accept(filter, "a stateful session's worker wins over Warmpath's choice."));
        manager.at("upgrade_configs")
                .items()
                .filter(upgrade -> upgrade.at("filters").exists())
                .forEach(upgrade ->
                        warn.accept(upgrade, "this upgrade has filters of its own, so Warmpath does not place it."));
        long waitSeconds = options.longestWait().toSeconds();
        YamlNode idle = manager.at("stream_idle_timeout");
        Matcher whole = WHOLE_SECONDS.matcher(idle.exists() ? idle.text : ENVOYS_IDLE_TIMEOUT);
        long idleSeconds = whole.matches() ? Long.parseLong(whole.group(1)) : 0;
        if (idleSeconds > 0 && idleSeconds <= waitSeconds) {
            warn.accept(
                    idle.exists() ? idle : manager,
                    "a request can wait " + waitSeconds
                            + " s in Warmpath, and fails when this listener's stream_idle_timeout of " + idleSeconds
                            + " s runs out. Raise that, or the route's idle_timeout.");
        }
        if (manager.at("proxy_100_continue").text.equals("true")) {
            warn.accept(
                    manager.at("proxy_100_continue"),
                    "a client that waits for a worker's 100 Continue will wait in vain, since the body chooses the worker. Turn proxy_100_continue off.");
        }
        return warnings;
    }

    static List<String> ofFile(Bootstrap bootstrap, FilterOptions options) {
        YamlDocument document = bootstrap.document;
        List<String> warnings = new ArrayList<>();
        bootstrap
                .unreadRoutes()
                .forEach(routes -> warnings.add(document.placeOf(routes)
                        + ": the routes or clusters that come from here cannot be read, and stay without Warmpath."));
        YamlNode matcher = document.root.at("stats_config", "stats_matcher");
        if (!options.envoyVersion().hasCustomStats()) {
            warnings.add(GatewayWarnings.noStats(EnvoyVersion.FIRST_WITH_CUSTOM_STATS));
        } else if (matcher.exists()) {
            warnings.add(
                    document.placeOf(matcher)
                            + ": Envoy's stats for Warmpath appear only if this stats_matcher lets the prefix 'warmpath' through.");
        }
        return warnings;
    }
}
