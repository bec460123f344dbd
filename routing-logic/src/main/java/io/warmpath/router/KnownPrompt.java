package io.warmpath.router;

import io.warmpath.api.QueueHints;
import org.jspecify.annotations.Nullable;

/** A request whose tokens are known already, as a trace's are. It may go to any worker of the fleet. */
@SuppressWarnings("ArrayRecordComponent") // never compared, and too long to copy
public record KnownPrompt(int[] tokens, @Nullable String session, QueueHints hints) {}
