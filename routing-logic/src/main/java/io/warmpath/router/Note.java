package io.warmpath.router;

import io.warmpath.fleet.WorkerId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one replica tells the others. A replica numbers its own reservations. */
public sealed interface Note {
    /** A new reservation. Its session is a digest. */
    record Placed(
            long number,
            WorkerId worker,
            Ticket ticket,
            double prefillTokens,
            @Nullable Long session) implements Note {}

    record Accepted(long number) implements Note {}

    record Ended(long number) implements Note {}

    /** All that the replica has open, which makes up for lost notes and shows that it lives. */
    record StillOpen(Set<Long> numbers) implements Note {}

    record ResponseStored(String id, WorkerId worker) implements Note {}
}
