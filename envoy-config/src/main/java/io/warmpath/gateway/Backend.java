package io.warmpath.gateway;

import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One pool, as a cluster.
 *
 * @param weight its share of the requests whose host name belongs to no single pool
 * @param host the host name that leads to this pool only
 * @param weightByModel the models that choose this pool
 * @param workersByModel the declared models of a pool whose workers differ; otherwise empty
 */
public record Backend(
        String pool,
        Endpoints endpoints,
        int weight,
        @Nullable String host,
        Map<String, Integer> weightByModel,
        Map<String, List<InetSocketAddress>> workersByModel) {
    static final String DEFAULT_POOL = "default";

    String cluster() {
        return pool.equals(DEFAULT_POOL) ? "workers" : "workers-" + pool;
    }

    /** Each group of workers that serve a model which others lack, by the name of its cluster. */
    Map<String, List<InetSocketAddress>> subsets() {
        Map<String, List<InetSocketAddress>> subsets = new LinkedHashMap<>();
        workersByModel.values().stream()
                .distinct()
                .forEach(workers -> subsets.put(cluster() + "_" + (subsets.size() + 1), workers));
        return subsets;
    }

    String clusterOf(String model) {
        return subsets().entrySet().stream()
                .filter(subset -> subset.getValue().equals(workersByModel.get(model)))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(cluster());
    }
}
