package io.warmpath.server.extproc;

import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.RoutedPool;
import io.warmpath.server.recording.Recorder;
import io.warmpath.server.security.Secret;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all streams share.
 *
 * @param config the one in force
 * @param scanner searches large bodies for their models and fields, which would hold up an event loop
 */
public record ProcessorContext(
        Supplier<ServerConfig> config,
        Function<String, @Nullable RoutedPool> pools,
        Secret secret,

        EngineClient workers,
        ByteBudget budget,
        BodyGate gate,
        Executor scanner,
        int maxBodyBytes,
        Observer observer,
        @Nullable Recorder recorder) {}
