package io.warmpath.server.config;

import io.warmpath.settings.InvalidSettingException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * How to find a request's tenant, and which of the client's headers to trust.
 *
 * @param metadata places in Envoy's dynamic metadata, each a namespace and then keys
 * @param salted whether each tenant's prompts are cached apart
 * @param saltRequired whether a body that cannot be salted is refused
 */
public record TenantConfig(List<List<String>> metadata, Set<Trust> trusted, boolean salted, boolean saltRequired) {
    /** What a client can be trusted to say about its own request. */
    public enum Trust {
        TENANT,
        PRIORITY,
        CLASS,
        MODEL_REWRITE,
        FIRST_TOKEN_GOAL
    }

    /**
     * Without the section, policy classes trust the client's headers, as Dynamo and llm-d do. A client's own goal can get it
     * refused, so that is trusted only where the operator has set goals too.
     */
    static TenantConfig read(Setting section, boolean hasGoals) {
        if (!section.isSet()) {
            Set<Trust> trusted = EnumSet.of(Trust.TENANT, Trust.PRIORITY, Trust.CLASS);
            if (hasGoals) {
                trusted.add(Trust.FIRST_TOKEN_GOAL);
            }
            return new TenantConfig(List.of(), Set.copyOf(trusted), false, false);
        }
        Function<String, Setting> keys = section.section("metadata", "trust_headers", "salt");
        Setting salt = keys.apply("salt");
        boolean required =
                salt.isSet() && salt.scalar("true, false or required").equalsIgnoreCase("required");
        return new TenantConfig(
                keys.apply("metadata").items().stream()
                        .map(item -> item.parsed("NAMESPACE:KEY", TenantConfig::place))
                        .toList(),
                keys.apply("trust_headers").items().stream()
                        .map(item -> item.oneOf(Trust.class))
                        .collect(Collectors.toUnmodifiableSet()),
                required || salt.flag(false, "true, false or required"),
                required);
    }

    private static List<String> place(String text) {
        if (!text.matches("[\\w.-]+(:[^:]+)+")) {
            throw new InvalidSettingException(
                    "expected NAMESPACE:KEY, such as envoy.filters.http.jwt_authn:payload:sub, not '" + text + "'");
        }
        return List.of(text.split(":", -1));
    }

    public boolean trusts(Trust what) {
        return trusted.contains(what);
    }
}
