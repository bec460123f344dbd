package io.warmpath.server.runtime;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.concurrent.ThreadFactory;

/** Names the server's threads, so that a profile or a thread dump says what each is for. */
public final class Threads {
    private Threads() {}

    public static ThreadFactory named(String purpose) {
        return new ThreadFactoryBuilder()
                .setDaemon(true)
                .setNameFormat("warmpath-" + purpose + "-%d")
                .build();
    }
}
