package io.warmpath.router;

import java.util.concurrent.RejectedExecutionException;

/** Runs the stages that read a body. It is told the body's size, so that small requests need not wait behind large ones. */
public interface ReadingExecutor {
    /** Throws {@link RejectedExecutionException} if there is no room, and the request is then placed by load. */
    void execute(int bodyBytes, Runnable stages);
}
