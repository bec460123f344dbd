package io.warmpath.simulation.trace;

/**
 * A prompt known by its shape alone. Prompts share a prefix as far as their ids agree.
 *
 * @param ids one for each {@code tokensPerId} tokens. Tokens beyond them are shared with no other prompt
 */
@SuppressWarnings("ArrayRecordComponent") // Passed along and never compared.
public record TracePrompt(int tokens, long[] ids, int tokensPerId) {}
