package io.warmpath.reservation;

import io.warmpath.fleet.WorkerId;
import io.warmpath.hashing.PromptBlocks;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one replica tells the others. A replica numbers its own reservations. */
public sealed interface ReplicaEvent {
    /** A new reservation. Its session is a digest. */
    record Placed(
            long number,
            WorkerId worker,
            PromptBlocks blocks,
            double prefillTokens,
            @Nullable Long session) implements ReplicaEvent {}

    record Accepted(long number) implements ReplicaEvent {}

    record Ended(long number) implements ReplicaEvent {}

    /** All that the replica has open, which makes up for lost events and shows that it lives. */
    record StillOpen(Set<Long> numbers) implements ReplicaEvent {}

    record ResponseStored(String id, WorkerId worker) implements ReplicaEvent {}
}
