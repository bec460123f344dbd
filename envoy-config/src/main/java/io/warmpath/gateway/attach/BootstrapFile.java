package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;

import io.warmpath.gateway.AccessLogs;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.BodyMode;
import io.warmpath.gateway.Clusters;
import io.warmpath.gateway.FilterOptions;
import io.warmpath.gateway.GatewayDescription;
import io.warmpath.gateway.RouteFilters;
import io.warmpath.gateway.YamlText;
import io.warmpath.gateway.attach.Bootstrap.Destination;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A user's bootstrap, to which Warmpath is added, or from which it is removed, for one cluster. */
public final class BootstrapFile {
    private static final String NAME = "warmpath";
    private static final String HEADERS_FILTER = NAME + RouteFilters.HEADERS_SUFFIX;
    private static final String PATHS_FILTER = NAME + RouteFilters.PATHS_SUFFIX;
    private static final Set<String> FILTERS = Set.of(NAME, HEADERS_FILTER, PATHS_FILTER);
    private static final String BODY_LIMIT = "request_body_buffer_limit";
    private static final String FILTER_CONFIGS = "typed_per_filter_config";
    private static final int MIB = 1 << 20;

    private final String fileName;
    private final String cluster;
    private final Bootstrap given;

    public BootstrapFile(String text, String fileName, String cluster) {
        this.fileName = fileName;
        this.cluster = cluster;
        this.given = new Bootstrap(text, fileName);
        given.requiredCluster(cluster);
    }

    /** Each as {@code HOST:PORT}. Empty if the file does not list them. */
    public List<String> members() {
        return workersIn(given).members();
    }

    public boolean membersSpeakTls() {
        return workersIn(given).speaksTls();
    }

    /** What an earlier run added is replaced, so a second run changes nothing. The pool is null for the default one. */
    public Attachment attach(GatewayDescription.Processor processor, @Nullable String pool, FilterOptions options) {
        Bootstrap base = new Bootstrap(without(false), fileName);
        List<Destination> wanted = base.destinations.stream()
                .filter(to -> to.cluster().equals(cluster))
                .toList();
        requireAttachable(base, wanted);
        YamlEditor editor = new YamlEditor(base.document);
        RouteFilters filters = new RouteFilters(NAME, "{cluster_name: warmpath}", pool, options);
        Set<String> changes = new LinkedHashSet<>();
        Set<String> warnings = new LinkedHashSet<>();

        addToRoutes(base, wanted, filters, editor, changes, warnings);
        List<Destination> attached = base.destinations.stream()
                .filter(to -> to.cluster().equals(cluster) || isAttached(to))
                .toList();
        boolean closesPaths = attached.stream()
                .anyMatch(to -> to.cluster().equals(cluster)
                        ? filters.closesPathsOf(List.of(to.paths()))
                        : to.filterConfigs().at(PATHS_FILTER).exists());
        Set<YamlNode> extended = new HashSet<>();
        for (YamlNode manager :
                attached.stream().map(Destination::manager).distinct().toList()) {
            YamlNode chain = manager.at("http_filters");
            if (chain.entries.isEmpty()) {
                throw base.document.refusal(
                        manager, "the connection manager has no http_filters. It needs at least the router.");
            }
            if (extended.add(chain)) {
                editor.insert(
                        chain,
                        chain.entries.size() - 1,
                        filters.filters(closesPaths).stream()
                                .map(YamlText::item)
                                .collect(joining()));
            }
            if (extended.add(manager.at("access_log").exists() ? manager.at("access_log") : manager)) {
                editor.extend(manager, "access_log", AccessLogs.items(options));
            }
            changes.add(base.document.placeOf(chain)
                    + ": added Warmpath's filters just before the router, and its access loggers");
            BootstrapWarnings.ofManager(base.document, manager, options).forEach(warnings::add);
        }
        WorkersCluster workers = workersIn(base);
        changes.add(base.document.placeOf(workers.node()) + ": cluster '" + cluster
                + "' obeys Warmpath, and otherwise balances by "
                + workers.obeyWarmpath(editor, options.envoyVersion()));
        editor.append(base.clusters, Clusters.processor(processor));
        changes.add(base.document.placeOf(base.clusters) + ": added the cluster 'warmpath'");
        BootstrapWarnings.ofFile(base, options).forEach(warnings::add);

        String text = editor.result();
        requireSameWarmpath(base, new Bootstrap(text, fileName));
        return new Attachment(
                text, text.equals(given.document.text) ? List.of() : List.copyOf(changes), List.copyOf(warnings));
    }

    private static void addToRoutes(
            Bootstrap base,
            List<Destination> wanted,
            RouteFilters filters,
            YamlEditor editor,
            Set<String> changes,
            Set<String> warnings) {
        Map<YamlNode, List<Destination>> byTarget = new LinkedHashMap<>();
        wanted.forEach(to -> byTarget.computeIfAbsent(
                        to.filterConfigs().exists() ? to.filterConfigs() : to.holder(), target -> new ArrayList<>())
                .add(to));
        byTarget.forEach((target, users) -> {
            List<String> entries = users.stream()
                    .map(to -> filters.onRoute(List.of(to.paths())))
                    .distinct()
                    .toList();
            if (users.size() < base.document.usesOf(target) || entries.size() > 1) {
                throw base.document.refusal(
                        target,
                        "an alias shares this between " + users.get(0).name()
                                + " and a place that must not get the same filters. Give the route its own copy.");
            }
            editor.extend(users.get(0).holder(), FILTER_CONFIGS, entries.get(0));
        });
        int maxBody = filters.options().maxBodyBytes();
        Set<YamlNode> limited = new HashSet<>();
        for (Destination to : wanted) {
            String route = base.document.placeOf(to.route()) + ": " + to.name();
            YamlNode limit = to.route().at(BODY_LIMIT);
            boolean buffers = filters.options().bodyMode() == BodyMode.BUFFERED;
            if (buffers && limit.exists() && bytes(limit) < maxBody) {
                throw base.document.refusal(
                        limit,
                        "Envoy holds each body while it asks Warmpath, so those over this " + BODY_LIMIT
                                + " would get 413. Raise it to " + maxBody
                                + ", or lower Warmpath's limits.max_body_mib to it.");
            } else if (buffers && !limit.exists() && limited.add(to.route())) {
                editor.append(to.route(), BODY_LIMIT + ": " + (maxBody + 1) + "  # for Warmpath\n");
            }
            changes.add(route + " asks Warmpath, removes clients' steering headers, and takes bodies of up to "
                    + maxBody / MIB + " MiB"
                    + (filters.closesPathsOf(List.of(to.paths())) ? "; its unguarded paths get 403" : ""));
            filters.warningOf(route, List.of(to.paths())).ifPresent(warnings::add);
        }
    }

    private void requireAttachable(Bootstrap base, List<Destination> wanted) {
        if (wanted.isEmpty()) {
            throw base.unreadRoutes()
                    .findFirst()
                    .map(
                            place -> base.document.refusal(
                                    place,
                                    "no route in this file names cluster '" + cluster
                                            + "', and those that come from here cannot be read. 'envoy-config --target filter' prints the parts to add to them."))
                    .orElseGet(() -> base.document.refusal(
                            base.cluster(cluster),
                            "no HTTP route leads to cluster '" + cluster + "'. Add the route first."));
        }
        Stream.concat(
                        base.clusters.items(),
                        base.managers.stream()
                                .flatMap(manager -> manager.at("http_filters").items()))
                .filter(part -> FILTERS.contains(part.at("name").text))
                .findFirst()
                .ifPresent(part -> {
                    throw base.document.refusal(
                            part,
                            "'" + part.at("name").text
                                    + "' is already here, and attach did not add it. Remove or rename it.");
                });
    }

    /** Other attached clusters would silently move to another Warmpath. */
    private void requireSameWarmpath(Bootstrap base, Bootstrap result) {
        List<String> before = new WorkersCluster(given.document, given.cluster(NAME)).members();
        if (base.destinations.stream().anyMatch(BootstrapFile::isAttached)
                && !before.equals(new WorkersCluster(result.document, result.cluster(NAME)).members())) {
            throw given.document.refusal(
                    given.cluster(NAME),
                    "other clusters use the Warmpath at " + String.join(", ", before)
                            + ", and a file has only one. Give that one a pool for each cluster, or --remove the others first.");
        }
    }

    public Attachment remove() {
        List<String> changes = given.destinations.stream()
                .filter(to -> to.cluster().equals(cluster) && isAttached(to))
                .map(to -> given.document.placeOf(to.route()) + ": " + to.name() + " no longer asks Warmpath")
                .distinct()
                .toList();
        return new Attachment(without(true), changes, List.of());
    }

    /** Filters, loggers and the cluster {@code warmpath} serve all attached clusters, and are kept for others only if asked. */
    private String without(boolean keepsShared) {
        List<Destination> attached =
                given.destinations.stream().filter(BootstrapFile::isAttached).toList();
        List<Destination> staying =
                attached.stream().filter(to -> !to.cluster().equals(cluster)).toList();
        Set<YamlNode> inUse = new HashSet<>();
        for (Destination to : staying) {
            inUse.add(to.route());
            if (keepsShared) {
                inUse.addAll(
                        List.of(to.manager().at("http_filters"), to.manager().at("access_log"), given.clusters));
            }
        }
        YamlEditor editor = new YamlEditor(given.document);
        for (Destination to : attached) {
            if (to.cluster().equals(cluster)) {
                editor.removeUnder(to.holder(), FILTER_CONFIGS, entry -> FILTERS.contains(entry.key()));
            }
            // JSON has no comments, so our limit is known by its odd last byte.
            if (!inUse.contains(to.route()) && bytes(to.route().at(BODY_LIMIT)) % MIB == 1) {
                editor.remove(to.route(), entry -> YamlNode.isField(entry.key(), BODY_LIMIT));
            }
        }
        for (YamlNode manager :
                attached.stream().map(Destination::manager).distinct().toList()) {
            if (!inUse.contains(manager.at("http_filters"))) {
                editor.remove(
                        manager.at("http_filters"),
                        filter -> FILTERS.contains(filter.value().at("name").text));
            }
            if (!inUse.contains(manager.at("access_log"))) {
                editor.removeUnder(manager, "access_log", logger -> isOurLogger(logger.value()));
            }
        }
        if (attached.size() > staying.size()) {
            workersIn(given).stopObeying(editor);
        }
        if (!attached.isEmpty() && !inUse.contains(given.clusters)) {
            editor.remove(given.clusters, entry -> entry.value().at("name").text.equals(NAME));
        }
        return editor.result();
    }

    private static boolean isOurLogger(YamlNode logger) {
        YamlNode config = logger.at("typed_config");
        return Stream.of(
                        config.at("common_config", "grpc_service", "envoy_grpc", "cluster_name"),
                        config.at("stat_prefix"),
                        config.at("stats_scope", "prefix"))
                .anyMatch(name -> name.text.equals(NAME));
    }

    private static boolean isAttached(Destination to) {
        return to.filterConfigs().at(HEADERS_FILTER).exists();
    }

    private static long bytes(YamlNode limit) {
        return limit.text.matches("\\d{1,18}") ? Long.parseLong(limit.text) : 0;
    }

    private WorkersCluster workersIn(Bootstrap bootstrap) {
        return new WorkersCluster(bootstrap.document, bootstrap.cluster(cluster));
    }
}
