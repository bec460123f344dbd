package io.warmpath.server.extproc;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.Pools;
import java.util.function.Predicate;
import io.warmpath.server.security.Secret;
import io.warmpath.server.config.ServerConfig;
import java.util.function.Supplier;

/**
 * What all streams share.
 *
 * @param config the one in force
 * @param admitsToWorkers whether workers would accept an {@code authorization} header
 */
public record ProcessorContext(
        Supplier<ServerConfig> config,
        Pools pools,
        Secret secret,
        Predicate<@Nullable String> admitsToWorkers,
        Executor heavyWork,
        ByteBudget budget,
        int maxBodyBytes,
        Observer observer) {}
