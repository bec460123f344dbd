package io.warmpath.router;

import io.warmpath.fleet.WorkerId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one replica tells the others. A replica numbers its own reservations. */
public sealed interface ReplicaEvent {
    /** A new reservation. Its session is a digest. */
    record Placed(
            long number,
            WorkerId worker,
            PromptBlocks ticket,
            double prefillTokens,
            @Nullable Long session) implements ReplicaEvent {}

    record Accepted(long number) implements ReplicaEvent {}

    record Ended(long number) implements ReplicaEvent {}

    /** All that the replica has open, which makes up for lost notes and shows that it lives. */
    record StillOpen(Set<Long> numbers) implements ReplicaEvent {}

    record ResponseStored(String id, WorkerId worker) implements ReplicaEvent {}
}
