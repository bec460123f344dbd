package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;

import io.warmpath.gateway.PathMatch;
import java.util.List;
import java.util.stream.Stream;

/** Finds the connection managers, routes and clusters in a bootstrap. */
final class Bootstrap {
    /**
     * One place from which requests go to a cluster.
     *
     * @param holder of its {@code typed_per_filter_config}: the route, or one of its weighted clusters
     */
    record Destination(YamlNode manager, YamlNode route, YamlNode holder, String cluster) {
        YamlNode filterConfigs() {
            return holder.at("typed_per_filter_config");
        }

        String name() {
            YamlNode match = route.at("match");
            return Stream.of(route.at("name"), match.at("prefix"), match.at("path"), match.at("path_separated_prefix"))
                    .filter(YamlNode::exists)
                    .map(name -> "route '" + name.text + "'")
                    .findFirst()
                    .orElse("the route");
        }

        PathMatch paths() {
            YamlNode match = route.at("match");
            YamlNode action = route.at("route");
            YamlNode prefixRewrite = action.at("prefix_rewrite");
            String rewrite = prefixRewrite.text.isEmpty() ? null : prefixRewrite.text;
            YamlNode prefix = match.at("prefix").exists() ? match.at("prefix") : match.at("path_separated_prefix");
            if (Stream.of("regex_rewrite", "path_rewrite_policy", "path_rewrite")
                    .anyMatch(key -> action.at(key).exists())) {
                return PathMatch.OPAQUE;
            } else if (prefix.exists()) {
                return new PathMatch(PathMatch.Kind.PREFIX, prefix.text, rewrite);
            } else if (match.at("path").exists()) {
                return new PathMatch(PathMatch.Kind.EXACT, match.at("path").text, rewrite);
            }
            YamlNode regex = match.at("safe_regex", "regex");
            return regex.exists() ? new PathMatch(PathMatch.Kind.REGEX, regex.text, rewrite) : PathMatch.OPAQUE;
        }
    }

    final YamlDocument document;
    final YamlNode clusters;
    /** One that aliases repeat comes once for each use, as do its destinations. */
    final List<YamlNode> managers;

    final List<Destination> destinations;

    Bootstrap(String text, String fileName) {
        document = new YamlDocument(text, fileName);
        YamlNode resources = document.root.at("static_resources");
        clusters = resources.at("clusters");
        managers = resources
                .at("listeners")
                .items()
                .flatMap(listener -> Stream.concat(
                        listener.at("filter_chains").items(),
                        listener.at("default_filter_chain").items()))
                .flatMap(chain -> chain.at("filters").items())
                .map(filter -> filter.at("typed_config"))
                .filter(config -> config.at("@type").text.endsWith(".HttpConnectionManager"))
                .toList();
        destinations = managers.stream()
                .flatMap(manager -> virtualHosts(manager)
                        .flatMap(host -> host.at("routes").items())
                        .flatMap(route -> destinationsOf(manager, route)))
                .toList();
    }

    static Stream<YamlNode> virtualHosts(YamlNode manager) {
        return manager.at("route_config", "virtual_hosts").items();
    }

    private static Stream<Destination> destinationsOf(YamlNode manager, YamlNode route) {
        YamlNode cluster = route.at("route", "cluster");
        return cluster.exists()
                ? Stream.of(new Destination(manager, route, route, cluster.text))
                : route.at("route", "weighted_clusters", "clusters")
                        .items()
                        .map(weighted -> new Destination(manager, route, weighted, weighted.at("name").text));
    }

    YamlNode cluster(String name) {
        return clusters.items()
                .filter(cluster -> cluster.at("name").text.equals(name))
                .findFirst()
                .orElse(YamlNode.MISSING);
    }

    /** Throws if there is none. */
    YamlNode requiredCluster(String name) {
        YamlNode cluster = cluster(name);
        if (cluster.exists()) {
            return cluster;
        }
        YamlNode dynamic = document.root.at("dynamic_resources");
        String others =
                clusters.items().map(other -> other.at("name").text).limit(20).collect(joining(", "));
        throw document.refusal(
                clusters,
                "static_resources has no cluster '" + name + "'. "
                        + (others.isEmpty() ? "It has none at all." : "It has " + others + ".")
                        + (dynamic.exists()
                                ? " What comes by xDS must be changed in its control plane; 'envoy-config --target filter' prints the parts."
                                : ""));
    }

    /** Routes that this file does not list in the usual way. */
    Stream<YamlNode> unreadRoutes() {
        return Stream.concat(
                        Stream.of(document.root.at("dynamic_resources", "lds_config")),
                        managers.stream()
                                .flatMap(manager -> Stream.concat(
                                        Stream.of(
                                                manager.at("rds"),
                                                manager.at("scoped_routes"),
                                                manager.at("route_config", "vhds")),
                                        virtualHosts(manager)
                                                .flatMap(host -> Stream.concat(
                                                        Stream.of(host.at("matcher")),
                                                        host.at("routes")
                                                                .items()
                                                                .map(route -> route.at("route"))
                                                                .flatMap(action -> Stream.of(
                                                                                "cluster_header",
                                                                                "cluster_specifier_plugin",
                                                                                "inline_cluster_specifier_plugin")
                                                                        .map(key -> action.at(key))))))))
                .filter(YamlNode::exists);
    }
}
