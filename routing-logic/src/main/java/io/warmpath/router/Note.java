package io.warmpath.router;

import org.jspecify.annotations.Nullable;
import java.util.Set;
import io.warmpath.fleet.WorkerId;

/** What one replica tells the others. A replica numbers its own reservations. */
public sealed interface Note {
    /** @param session a digest of the request's session */
    record Placed(long number, WorkerId worker, Ticket ticket, double prefillTokens, @Nullable Long session) implements Note {}

    record Accepted(long number) implements Note {}

    record Ended(long number) implements Note {}

    /** All that the replica has open, which makes up for lost notes and shows that it lives. */
    record StillOpen(Set<Long> numbers) implements Note {}

    record ResponseStored(String id, WorkerId worker) implements Note {}
}
