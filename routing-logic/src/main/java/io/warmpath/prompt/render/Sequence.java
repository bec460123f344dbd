package io.warmpath.prompt.render;

import java.time.ZonedDateTime;

/** The source of one sequence of tokens. */
public sealed interface Sequence {
    /** Ids that the client made itself. */
    @SuppressWarnings("ArrayRecordComponent") // Too long to copy, and never compared.
    record Ids(int[] ids) implements Sequence {}

    /** Text, produced on demand because a conversation with media is rendered twice. */
    @FunctionalInterface
    non-sealed interface Text extends Sequence {
        /** Fills an empty sink. Returns any further text that the engine tokenizes apart and appends. */
        String write(MediaItems media, ZonedDateTime now, TextSink out);
    }
}
