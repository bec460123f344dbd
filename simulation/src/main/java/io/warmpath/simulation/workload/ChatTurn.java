package io.warmpath.simulation.workload;

import java.time.Duration;
import java.util.List;

/**
 * One request of a conversation.
 *
 * @param due when to send it, from the start of the run
 * @param messages the whole conversation so far, ending with the user's
 */
public record ChatTurn(Duration due, List<Message> messages, int outputTokens) {
    public record Message(String role, String content) {}
}
