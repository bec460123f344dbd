package io.warmpath.router;

import io.warmpath.api.Reason;
import java.util.Map;

/**
 * One request's prompt, as each group sees it.
 *
 * @param unmatched for any other group, such as one that has appeared while the request waited
 */
record Tickets(Map<Group, PromptBlocks> byGroup, PromptBlocks unmatched) {
    static Tickets blank(Reason why, int bodyBytes) {
        return new Tickets(Map.of(), PromptBlocks.blank(why, bodyBytes));
    }

    static Tickets of(Map<Group, PromptBlocks> byGroup) {
        return byGroup.isEmpty()
                ? blank(Reason.LOAD, 0)
                : new Tickets(byGroup, byGroup.values().iterator().next().withoutKeys());
    }

    PromptBlocks forGroup(Group group) {
        return byGroup.getOrDefault(group, unmatched);
    }
}
