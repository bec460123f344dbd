package io.warmpath.gateway;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Says where a gateway will not carry on by itself when Warmpath is down. */
public final class GatewayWarnings {
    private GatewayWarnings() {}

    /**
     * The warnings, as sentences for the user.
     *
     * @param modelsByWorker what each worker is declared to serve; an empty set for one that declares nothing
     * @param configuredModels the models that have settings; a hint at what undeclared workers serve
     * @param routesByModel whether this kind of gateway gets routes for declared models
     */
    public static List<String> of(
            BodyMode bodyMode,
            Map<String, Set<String>> modelsByWorker,
            Set<String> configuredModels,
            boolean routesByModel) {
        List<String> warnings = new ArrayList<>();
        String consequence =
                " While Warmpath is down, some requests will reach a worker that lacks their model. One pool for each model avoids that, and so does --fail-closed.";
        Map<Set<String>, String> firstWorkerByModels = new LinkedHashMap<>();
        modelsByWorker.forEach((worker, models) -> firstWorkerByModels.putIfAbsent(models, worker));
        boolean someUndeclared = firstWorkerByModels.remove(Set.<String>of()) != null;
        if (firstWorkerByModels.size() > 1 && !routesByModel) {
            String difference = firstWorkerByModels.entrySet().stream()
                    .limit(2)
                    .map(group -> group.getValue() + " serves " + String.join(", ", new TreeSet<>(group.getKey())))
                    .collect(Collectors.joining(" but "));
            warnings.add("The workers are not interchangeable: " + difference + "." + consequence);
        } else if (someUndeclared && mentionsSeveral(configuredModels, firstWorkerByModels.keySet())) {
            warnings.add("The workers may not be interchangeable: the configuration names several models, and not"
                    + " every worker lists its 'models'." + consequence);
        } else if (firstWorkerByModels.size() > 1) {
            warnings.add(
                    "Envoy reads a model only out of uncompressed JSON. While Warmpath is down, a form or a compressed body may reach a worker that lacks its model. --fail-closed avoids that.");
        }
        if (bodyMode == BodyMode.DUPLEX) {
            warnings.add("Duplex mode does not fail open: Envoy keeps no copy of a body, so requests and responses in"
                    + " flight fail if Warmpath dies. Buffered mode carries on without it.");
        }
        return warnings;
    }

    /** Names that one worker declares together are aliases, or a model and its adapters, and count as one. */
    private static boolean mentionsSeveral(Set<String> configured, Set<Set<String>> declared) {
        long others = configured.stream()
                .filter(model -> declared.stream().noneMatch(names -> names.contains(model)))
                .count();
        return declared.size() + others > 1;
    }

    public static String noStats(int leastMinor) {
        return "Envoy's stats for Warmpath (envoy_warmpath_*) are left out. If this gateway has Envoy 1." + leastMinor
                + " or later, give its --envoy-version.";
    }
}
