package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The filters that put Warmpath on routes which the user wrote. Each does nothing until a route configures it, so the
 * listener's other routes stay as they are.
 *
 * @param name of the ext_proc filter, and the start of the others' names
 * @param target Envoy's {@code envoy_grpc} for Warmpath
 * @param pool null for a Warmpath that has only its default pool
 */
public record RouteFilters(
        String name, String target, @Nullable String pool, FilterOptions options) {
    public static final String HEADERS_SUFFIX = "-steering-headers";
    public static final String PATHS_SUFFIX = "-guarded-paths";

    private static final List<String> GUARDED_PREFIXES = List.of("/v1/", "/v2/", "/inference/", "/cohere/");
    /** Only SGLang has {@code /generate}, and its key guards that. */
    private static final List<String> HARMLESS_PATHS = List.of("/health", "/generate");

    private static final String HEADERS_FILTER = """
            name: ${name}
            typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation}
            """;

    private static final String HEADERS_ON_ROUTE = """
            ${name}:  # a client does not choose its worker, even while Warmpath is down
              '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                ${removals}
            """;

    private static final String PATHS_FILTER = """
            name: ${name}
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
              rules_stat_prefix: warmpath_paths.
            """;

    private static final String PATHS_ON_ROUTE = """
            ${name}:  # only paths that the engines' API key guards
              '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
              rbac:
                rules:
                  policies:
                    guarded:
                      principals: [{not_id: {url_path: {path: {safe_regex: {regex: '(?i).*/([.]|%2e){2}.*'}}}}}]  # no way up
                      permissions:
                      ${permissions}
            """;

    private static final String PROCESSOR_ON_ROUTE = """
            ${name}:
              '@type': type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
              overrides:
                ${mode}
                ${metadata}
            """;

    /** All of them, in order, to go just before the router. */
    public List<String> filters(boolean withPathFilter) {
        return Stream.concat(guards(withPathFilter).stream(), Stream.of(ProcessorFilter.idle(name, target, options)))
                .toList();
    }

    /** Those that come before ext_proc. */
    public List<String> guards(boolean withPathFilter) {
        String headers =
                YamlText.of(HEADERS_FILTER).with("name", name + HEADERS_SUFFIX).fill();
        return withPathFilter
                ? List.of(
                        YamlText.of(PATHS_FILTER)
                                .with("name", name + PATHS_SUFFIX)
                                .fill(),
                        headers)
                : List.of(headers);
    }

    public boolean closesPathsOf(List<PathMatch> paths) {
        return options.closesUnguardedPaths() && paths.stream().anyMatch(PathMatch::exposesUnguardedPaths);
    }

    /** What to tell the user of this route's paths, if anything. Throws if they are to be closed, and cannot be. */
    public Optional<String> warningOf(String route, List<PathMatch> paths) {
        if (closesPathsOf(paths) && paths.contains(PathMatch.OPAQUE)) {
            throw new CannotAttachException(
                    route
                            + " matches or rewrites its path by a pattern, so its unguarded paths cannot be told from the others. Give it a prefix and a prefix rewrite, or leave out --close-unguarded-paths.");
        }
        return !closesPathsOf(paths) && paths.stream().anyMatch(PathMatch::exposesUnguardedPaths)
                ? Optional.of(
                        route + (paths.contains(PathMatch.OPAQUE) ? " may let" : " lets")
                                + " through /invocations, /tokenize or other paths that vLLM's API key does not guard. --close-unguarded-paths closes them.")
                : Optional.empty();
    }

    /** Entries of a route's {@code typed_per_filter_config}. */
    public String onRoute(List<PathMatch> paths) {
        Map<String, String> metadata = new LinkedHashMap<>();
        if (pool != null) {
            metadata.put("x-warmpath-fixed-pool", pool);
        }
        PathMatch first = paths.get(0);
        if (paths.size() == 1 && first.rewrite() != null && first.kind() != PathMatch.Kind.REGEX) {
            metadata.put("x-warmpath-rewrite", first.value() + " " + first.rewrite());
        }
        String headers = metadata.entrySet().stream()
                // gRPC takes only printable ASCII, and Envoy reads a percent sign as a format.
                .filter(header -> header.getValue().matches("[ -$&-~]+"))
                .map(header -> "\n- {key: " + header.getKey() + ", value: " + YamlText.quoted(header.getValue()) + "}")
                .collect(joining());
        return guardsOnRoute(paths)
                + YamlText.of(PROCESSOR_ON_ROUTE)
                        .with("name", name)
                        .with("mode", ProcessorFilter.mode(options))
                        .with("metadata", headers.isEmpty() ? "" : "grpc_initial_metadata:" + headers)
                        .fill();
    }

    public String guardsOnRoute(List<PathMatch> paths) {
        String headers = YamlText.of(HEADERS_ON_ROUTE)
                .with("name", name + HEADERS_SUFFIX)
                .with("removals", SteeringHeaders.each("- remove: "))
                .fill();
        if (!closesPathsOf(paths)) {
            return headers;
        }
        String permissions = Stream.concat(
                        permissions("prefix", GUARDED_PREFIXES, paths), permissions("exact", HARMLESS_PATHS, paths))
                .collect(joining("\n"));
        return YamlText.of(PATHS_ON_ROUTE)
                        .with("name", name + PATHS_SUFFIX)
                        .with("permissions", permissions.isEmpty() ? "- not_rule: {any: true}" : permissions)
                        .fill()
                + headers;
    }

    private static Stream<String> permissions(String matcher, List<String> enginePaths, List<PathMatch> paths) {
        return paths.stream()
                .flatMap(match -> enginePaths.stream().map(match::spelling))
                .filter(Objects::nonNull)
                .distinct()
                .map(path -> "- url_path: {path: {" + matcher + ": " + YamlText.quoted(path) + "}}");
    }
}
