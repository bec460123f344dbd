package io.warmpath.server.config;

import io.warmpath.settings.PolicyName;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the command line says, which wins over the file. Null means that the flag was not given. */
public record Overrides(
        @Nullable List<String> workers,
        @Nullable String tokenizer,
        @Nullable Integer eventPort,
        @Nullable Integer replayPort,
        @Nullable Path policyClasses,
        Serving serving) {

    public static final Overrides NONE = new Overrides(null, null, null, null, null, Serving.NONE);

    /** The flags that only {@code serve} has. */
    public record Serving(
            @Nullable InetAddress bind,
            @Nullable PolicyName policy,
            boolean noSelfCheck,
            boolean decisionHeaders,
            boolean shadow,
            boolean admitSessions,
            @Nullable Duration firstTokenGoal,
            @Nullable Path recording) {
        public static final Serving NONE = new Serving(null, null, false, false, false, false, null, null);
    }
}
