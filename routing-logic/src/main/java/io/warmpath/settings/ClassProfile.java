package io.warmpath.settings;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One model's classes, and how a request comes to be in one. Both of Dynamo's schemas reduce to this.
 *
 * @param classes in the order of their turns
 * @param choices for each name that a request may give, its classes by the fewest uncached tokens that they take
 * @param refusesUnknown whether a client's name that is not among the choices is an error
 */
public record ClassProfile(
        List<PolicyClass> classes,
        Map<String, NavigableMap<Long, PolicyClass>> choices,
        String defaultChoice,
        boolean refusesUnknown) {

    /** For requests that wait although no policy classes are given. */
    public static final ClassProfile DEFAULT = of(PolicyClass.unlimited("default", 1, null));

    /** Takes the default for a name that is null or unknown. */
    public PolicyClass classOf(@Nullable String choice, long uncachedTokens) {
        String known = choice != null && choices.containsKey(choice) ? choice : defaultChoice;
        return Objects.requireNonNull(choices.get(known))
                .floorEntry(uncachedTokens)
                .getValue();
    }

    /** Whether a client that names this class gets an error. */
    public boolean refuses(@Nullable String choice) {
        return refusesUnknown && choice != null && !choices.containsKey(choice);
    }

    /** A profile of one class, which takes every request. */
    public static ClassProfile of(PolicyClass only) {
        return new ClassProfile(
                List.of(only), Map.of(only.name(), new TreeMap<>(Map.of(0L, only))), only.name(), false);
    }

    /** The same choices among classes whose rules are changed. */
    public ClassProfile map(UnaryOperator<PolicyClass> change) {
        Map<String, NavigableMap<Long, PolicyClass>> changed = new HashMap<>();
        choices.forEach((choice, bySize) -> {
            NavigableMap<Long, PolicyClass> copy = new TreeMap<>(bySize);
            copy.replaceAll((tokens, rules) -> change.apply(rules));
            changed.put(choice, copy);
        });
        return new ClassProfile(classes.stream().map(change).toList(), changed, defaultChoice, refusesUnknown);
    }
}
