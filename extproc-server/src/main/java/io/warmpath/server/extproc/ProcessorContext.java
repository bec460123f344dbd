package io.warmpath.server.extproc;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.api.Router;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.security.Secret;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all streams share.
 *
 * @param config the one in force
 * @param modelsOfPool what the pool's workers list at {@code /v1/models}, by name
 * @param admitsToWorkers whether workers would accept an {@code authorization} header
 */
public record ProcessorContext(
        Supplier<ServerConfig> config,
        Function<String, @Nullable Router> routerOfPool,
        Function<String, Map<String, JsonNode>> modelsOfPool,
        Secret secret,
        Predicate<@Nullable String> admitsToWorkers,
        ByteBudget budget,
        int maxBodyBytes,
        Observer observer) {}
