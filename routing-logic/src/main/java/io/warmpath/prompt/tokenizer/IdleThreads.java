package io.warmpath.prompt.tokenizer;

import java.util.concurrent.Executor;
import java.util.function.IntSupplier;

/**
 * Threads that may help to tokenize a long prompt.
 *
 * @param count how many tasks the executor could start now without delaying other work
 */
public record IdleThreads(Executor executor, IntSupplier count) {
    public static final IdleThreads NONE = new IdleThreads(Runnable::run, () -> 0);
}
