package io.warmpath.reservation;

import io.warmpath.fleet.WorkerId;
import io.warmpath.flowcontrol.QueueReport;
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

    /** What the first release cannot read, and what is of no use once it is old. */
    sealed interface Admission extends ReplicaEvent {}

    /** A turn waits for room. The anchor is that of the turn before it, or 0 for a first turn. */
    record TurnHeld(String model, long previousAnchor) implements Admission {}

    /** The turn with this anchor is now the latest of the session whose name has this digest. */
    record SessionNamed(long name, long anchor) implements Admission {}

    /** What waits for room in the caches, or else in the policy classes. */
    record Waiting(boolean forRoom, QueueReport report) implements Admission {}
}
