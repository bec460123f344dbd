package io.warmpath.server.extproc;

import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.security.Secret;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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
