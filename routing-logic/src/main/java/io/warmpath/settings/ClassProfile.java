package io.warmpath.settings;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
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
}
