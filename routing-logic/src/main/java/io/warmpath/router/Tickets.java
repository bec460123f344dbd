package io.warmpath.router;

import io.warmpath.api.Reason;
import java.util.Map;

/**
 * One request's prompt, as each group sees it.
 *
 * @param unmatched for any other group, such as one that has appeared while the request waited
 */
record Tickets(Map<Group, Ticket> byGroup, Ticket unmatched) {
    static Tickets blank(Reason why, int bodyBytes) {
        return new Tickets(Map.of(), Ticket.blank(why, bodyBytes));
    }

    static Tickets of(Map<Group, Ticket> byGroup) {
        return byGroup.isEmpty()
                ? blank(Reason.LOAD, 0)
                : new Tickets(byGroup, byGroup.values().iterator().next().withoutKeys());
    }

    Ticket forGroup(Group group) {
        return byGroup.getOrDefault(group, unmatched);
    }
}
