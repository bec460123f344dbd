package io.warmpath.server.pools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The models that one route leads to: under which names, and in which pools.
 *
 * @param routePool the pool of a request whose model has none of its own
 * @param poolIsFixed whether the route leads to that pool whatever the model
 */
public record ModelDirectory(
        ServerConfig config, Function<String, @Nullable RoutedPool> pools, String routePool, boolean poolIsFixed) {
    /** Whether a request's model must be read before its router can be asked. */
    public boolean redirects() {
        return !config.routing().steering().shadow()
                && (!config.aliases().isEmpty() || !modelPools().isEmpty());
    }

    /** Whether a request could go wrong if its model were not read at all. */
    public boolean dependsOnModel() {
        RoutedPool pool = pools.apply(routePool);
        return redirects() || (pool != null && !pool.router().fleet().isUniform());
    }

    /** The name to ask a worker for. A name that is served or configured is never taken for an alias. */
    public String servedName(String requested) {
        boolean isModel = config.models().containsKey(requested)
                || reachablePools().anyMatch(pool -> lists(pool, requested))
                || modelPools().stream().anyMatch(pool -> pool.models().containsKey(requested));
        return isModel ? requested : config.aliases().resolve(requested);
    }

    /** The pool for a served name. Among several, a session stays with one, and other requests are split by weight. */
    public String poolFor(@Nullable String model, String path, @Nullable String session) {
        if (model == null) {
            String id = ResponseOwners.idIn(path.replaceFirst("\\?.*", ""));
            return firstPool(pool -> id != null && pool.router().keepsResponse(id));
        }
        List<PoolConfig> naming = modelPools().stream()
                .filter(pool -> pool.models().containsKey(model))
                .toList();
        if (naming.isEmpty()) {
            return firstPool(pool -> pool.router().fleet().models().contains(model));
        }
        List<PoolConfig> working =
                naming.stream().filter(pool -> canServe(pool.name(), model)).toList();
        List<PoolConfig> choices = working.isEmpty() ? naming : working;
        int total = choices.stream()
                .mapToInt(pool -> pool.models().getOrDefault(model, 0))
                .sum();
        int point = Math.floorMod(
                session == null
                        ? ThreadLocalRandom.current().nextInt()
                        : Hashing.murmur3_32_fixed().hashUnencodedChars(session).asInt(),
                total);
        Iterator<PoolConfig> each = choices.iterator();
        PoolConfig chosen;
        do {
            chosen = each.next();
            point -= chosen.models().getOrDefault(model, 0);
        } while (point >= 0);
        return chosen.name();
    }

    /** Every name that a request can be served under, but for wildcards. A model that a request would wait for is one. */
    public NavigableMap<String, JsonNode> cards() {
        NavigableMap<String, JsonNode> cards = new TreeMap<>();
        existing().forEach(pool -> pool.modelCards().forEach(cards::putIfAbsent));
        config.routing().steering().waitByModel().forEach((model, wait) -> {
            if (!wait.isZero()) {
                cards.putIfAbsent(
                        model,
                        JsonNodeFactory.instance
                                .objectNode()
                                .put("id", model)
                                .put("object", "model")
                                .put("created", 0)
                                .put("owned_by", "warmpath"));
            }
        });
        config.aliases().modelByAlias().forEach((alias, model) -> {
            if (!alias.contains("*") && cards.get(model) instanceof ObjectNode card) {
                cards.putIfAbsent(alias, card.deepCopy().put("id", alias));
            }
        });
        return cards;
    }

    public boolean allowsAnyOrigin() {
        return existing().allMatch(RoutedPool::allowsAnyOrigin);
    }

    private List<PoolConfig> modelPools() {
        return poolIsFixed
                ? List.of()
                : config.pools().stream()
                        .filter(pool -> !pool.models().isEmpty())
                        .toList();
    }

    private Stream<String> reachablePools() {
        return Stream.concat(Stream.of(routePool), modelPools().stream().map(PoolConfig::name))
                .filter(name -> pools.apply(name) != null);
    }

    private Stream<RoutedPool> existing() {
        return reachablePools().map(pools).filter(Objects::nonNull);
    }

    /** With no such pool, the first that there is, whose router or worker has the answer. */
    private String firstPool(Predicate<RoutedPool> wanted) {
        return reachablePools()
                .filter(name -> Stream.ofNullable(pools.apply(name)).anyMatch(wanted))
                .findFirst()
                .or(() -> reachablePools().findFirst())
                .orElse(routePool);
    }

    private boolean lists(String name, String model) {
        RoutedPool pool = pools.apply(name);
        return pool != null && pool.router().fleet().models().contains(model);
    }

    private boolean canServe(String name, String model) {
        RoutedPool pool = pools.apply(name);
        ModelWorkers served = pool == null ? null : pool.router().fleet().workersFor(model);
        return served != null && !served.allDown(System.nanoTime());
    }
}
