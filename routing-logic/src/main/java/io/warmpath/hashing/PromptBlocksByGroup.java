package io.warmpath.hashing;

import io.warmpath.api.Reason;
import io.warmpath.fleet.TokenizationGroup;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.prompt.render.RequestFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One request's prompt, as each group of its workers sees it.
 *
 * @param otherwise for any other group, such as one that appeared while the request waited
 * @param format null unless the prompt was read from a body
 */
public record PromptBlocksByGroup(
        Map<TokenizationGroup, PromptBlocks> byGroup,
        PromptBlocks otherwise,
        @Nullable RequestFormat format) {
    /** For a request that is placed by load alone. */
    public static PromptBlocksByGroup unhashed(Reason why, int bodyBytes) {
        return new PromptBlocksByGroup(Map.of(), PromptBlocks.unhashed(why, bodyBytes), null);
    }

    static PromptBlocksByGroup of(List<WorkerSnapshot> workers, Function<TokenizationGroup, PromptBlocks> hash) {
        Map<TokenizationGroup, PromptBlocks> byGroup = new LinkedHashMap<>(2);
        workers.forEach(snapshot -> snapshot.groups().forEach(group -> byGroup.computeIfAbsent(group, hash)));
        return byGroup.isEmpty()
                ? unhashed(Reason.LOAD, 0)
                : new PromptBlocksByGroup(
                        byGroup, byGroup.values().iterator().next().withoutKeys(), null);
    }

    PromptBlocksByGroup readFrom(RequestFormat api) {
        return new PromptBlocksByGroup(byGroup, otherwise, api);
    }

    public PromptBlocks forGroup(TokenizationGroup group) {
        return byGroup.getOrDefault(group, otherwise);
    }
}
