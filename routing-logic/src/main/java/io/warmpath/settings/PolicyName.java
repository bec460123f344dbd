package io.warmpath.settings;

import io.warmpath.api.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A policy that a user can choose.
 *
 * @param label the name in flags, files and reports
 * @param external makes the policy, if it is not built in
 */
public record PolicyName(String label, @Nullable Supplier<Policy> external) {
    public static final PolicyName WARMPATH = new PolicyName("warmpath", null);
    public static final PolicyName CACHE_AWARE = new PolicyName("cache-aware", null);
    public static final PolicyName PREFIX_HASH = new PolicyName("prefix-hash", null);
    public static final PolicyName KV_COST = new PolicyName("kv-cost", null);
    public static final PolicyName LMETRIC = new PolicyName("lmetric", null);
    public static final PolicyName LEAST_REQUEST = new PolicyName("least-request", null);
    public static final PolicyName ROUND_ROBIN = new PolicyName("round-robin", null);
    public static final List<PolicyName> BUILT_IN =
            List.of(WARMPATH, CACHE_AWARE, PREFIX_HASH, KV_COST, LMETRIC, LEAST_REQUEST, ROUND_ROBIN);

    /** The built-in policies, then those that the thread's context class loader offers as services. */
    public static List<PolicyName> all() {
        List<PolicyName> all = new ArrayList<>(BUILT_IN);
        try {
            for (ServiceLoader.Provider<Policy> provider :
                    ServiceLoader.load(Policy.class).stream().toList()) {
                String label = String.valueOf(provider.get().name());
                if (!label.matches("[a-z][a-z0-9-]{0,62}")
                        || all.stream().anyMatch(other -> other.label.equals(label))) {
                    throw new InvalidSettingException(
                            "the policy " + provider.type().getName() + " is named '" + label
                                    + "', which must be unused, and up to 63 lower-case letters, digits and hyphens");
                }
                all.add(new PolicyName(label, provider));
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            throw new InvalidSettingException(
                    "cannot load a policy: " + e.getMessage() + (e.getCause() == null ? "" : ": " + e.getCause()));
        }
        return all;
    }

    /** Reads a label, in any letter case. */
    public static PolicyName parse(String text) {
        List<PolicyName> all = all();
        return all.stream()
                .filter(policy -> policy.label.equalsIgnoreCase(text.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new InvalidSettingException(
                        "expected one of " + all.stream().map(PolicyName::label).collect(Collectors.joining(", "))
                                + ", not '" + text + "'"));
    }
}
