package io.warmpath.server.config;

import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Reads one profile of a policy file. It is a matrix if it has either of a matrix's own keys, and flat otherwise. */
final class ProfileReader {
    static final List<String> KEYS =
            List.of("policy_classes", "default_policy_class", "default_policy_family", "uncached_isl_buckets");

    /** Each class has its own metrics, and is examined at every dispatch. */
    private static final int MAX_CLASSES = 256;

    private final Function<String, Setting> keys;
    private final List<String> warnings;
    private final Map<String, PolicyClass> classes = new LinkedHashMap<>();
    private final Map<String, NavigableMap<Long, PolicyClass>> choices = new LinkedHashMap<>();

    ProfileReader(Function<String, Setting> keys, List<String> warnings) {
        this.keys = keys;
        this.warnings = warnings;
    }

    ClassProfile read() {
        boolean matrix = keys.apply("default_policy_family").isSet()
                || keys.apply("uncached_isl_buckets").isSet();
        Setting list = keys.apply("policy_classes");
        if (list.items().isEmpty() || list.items().size() > MAX_CLASSES) {
            throw list.error("expected a list of 1 to " + MAX_CLASSES + " classes");
        }
        List<ClassEntry> entries = new ArrayList<>();
        for (Setting item : list.items()) {
            ClassEntry entry = ClassEntry.read(item, matrix, warnings);
            if (classes.put(entry.rules().name(), entry.rules()) != null) {
                throw entry.at("name")
                        .error("another class is already named '"
                                + entry.rules().name() + "'");
            }
            entries.add(entry);
        }
        String defaultChoice = matrix ? readMatrix(entries) : readFlat();
        return new ClassProfile(List.copyOf(classes.values()), choices, defaultChoice, !matrix);
    }

    private String readFlat() {
        classes.values().forEach(this::offerByName);
        Setting stated = keys.apply("default_policy_class");
        if (!stated.isSet() && classes.size() == 1) {
            return classes.keySet().iterator().next();
        }
        return oneOf(classes.keySet(), "classes", stated);
    }

    private void offerByName(PolicyClass rules) {
        choices.put(rules.name(), new TreeMap<>(Map.of(0L, rules)));
    }

    private String readMatrix(List<ClassEntry> entries) {
        if (keys.apply("default_policy_class").isSet()) {
            throw keys.apply("default_policy_class")
                    .error("belongs to the flat schema, but this profile has a matrix's keys; keep one kind");
        }
        Map<String, Long> buckets = buckets(keys.apply("uncached_isl_buckets"));
        entries.stream().filter(ClassEntry::isInFamily).forEach(entry -> joinFamily(entry, buckets));
        choices.forEach((family, members) -> buckets.forEach((bucket, minTokens) -> {
            if (!members.containsKey(minTokens)) {
                throw keys.apply("policy_classes")
                        .error("family '" + family + "' has no class for bucket '" + bucket + "'");
            }
        }));
        String defaultFamily = oneOf(choices.keySet(), "families", keys.apply("default_policy_family"));
        for (ClassEntry explicit :
                entries.stream().filter(entry -> !entry.isInFamily()).toList()) {
            if (choices.containsKey(explicit.rules().name())) {
                throw explicit.at("name").error("a family has this name too, so a request could mean either");
            }
            offerByName(explicit.rules());
        }
        return defaultFamily;
    }

    private void joinFamily(ClassEntry entry, Map<String, Long> buckets) {
        String family = ClassEntry.name(entry.at("policy_family"));
        String bucket = oneOf(buckets.keySet(), "buckets", entry.at("cache_bucket"));
        PolicyClass earlier = choices.computeIfAbsent(family, unused -> new TreeMap<>())
                .put(Objects.requireNonNull(buckets.get(bucket)), entry.rules());
        if (earlier != null) {
            throw entry.at("cache_bucket")
                    .error("class '" + earlier.name() + "' already has this bucket in family '" + family + "'");
        }
    }

    private static Map<String, Long> buckets(Setting list) {
        if (list.items().isEmpty()) {
            throw list.error("expected a list of {min_tokens, bucket}, which a profile with families needs");
        }
        Map<String, Long> buckets = new LinkedHashMap<>();
        long last = -1;
        for (Setting item : list.items()) {
            Function<String, Setting> bucket = item.section("min_tokens", "bucket");
            long minTokens = bucket.apply("min_tokens").whole(0, Long.MAX_VALUE);
            if (last < 0 ? minTokens != 0 : minTokens <= last) {
                throw bucket.apply("min_tokens")
                        .error("must be 0 for the first bucket, and rise from each to the next");
            }
            if (buckets.put(ClassEntry.name(bucket.apply("bucket")), minTokens) != null) {
                throw bucket.apply("bucket").error("another bucket already has this name");
            }
            last = minTokens;
        }
        return buckets;
    }

    private static String oneOf(Set<String> names, String kind, Setting setting) {
        String expected =
                "one of the " + kind + " (" + (names.isEmpty() ? "there are none" : String.join(", ", names)) + ")";
        String name = setting.scalar(expected);
        List<String> meant = names.contains(name)
                ? List.of(name)
                : names.stream().filter(name::equalsIgnoreCase).toList();
        if (meant.size() != 1) {
            throw setting.error("expected " + expected + ", not '" + name + "'");
        }
        return meant.get(0);
    }
}
