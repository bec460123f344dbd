package io.warmpath.sessions;

import io.warmpath.fleet.Worker;
import io.warmpath.index.approximate.InFlightIndex;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** One request of a conversation, from its arrival until it is forgotten. Guarded by its {@link SessionTracker}. */
public final class Turn {
    final ModelSessions model;

    /** The block key by which the next turn will be recognised. */
    public final long anchor;

    final int promptTokens;

    /** A digest of the name that the client gave its session. */
    public final @Nullable Long name;

    /** The anchor of the turn that it continues, or 0. */
    public final long previousAnchor;

    /** The same for all turns of a conversation. A second branch from one turn counts as a new conversation. */
    public final long conversation;

    /** The turn that this one continues. Null once this one has ended, so that turns form no chain. */
    @Nullable
    Turn previous;

    /** Null until it is placed. Weak, since a turn is remembered long after its worker may have left. */
    @Nullable
    WeakReference<Worker> worker;

    /** Its blocks in the {@link Footprint}, while its conversation has a place. */
    InFlightIndex.@Nullable Entry place;

    /** Whether it waits for room. */
    boolean held;

    /** Whether it has been admitted, and has no worker yet. */
    boolean pending;

    boolean ended;
    long endedNanos;

    /** Whether the next turn has arrived, and whether that turn has been placed. */
    boolean continued;

    boolean superseded;

    Turn(ModelSessions model, long anchor, int promptTokens, @Nullable Long name, @Nullable Turn previous) {
        this.previous = previous;
        this.previousAnchor = previous == null ? TurnHistory.NO_ANCHOR : previous.anchor;
        this.conversation = previous != null
                        && !previous.continued
                        && promptTokens > previous.promptTokens
                        && anchor != previous.anchor
                ? previous.conversation
                : anchor + promptTokens;
        this.model = model;
        this.anchor = anchor;
        this.promptTokens = promptTokens;
        this.name = name;
    }

    public String baseModel() {
        return model.name;
    }

    void giveUpPlace() {
        if (place != null) {
            place.remove();
            place = null;
        }
    }
}
