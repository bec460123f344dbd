package io.warmpath.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class GatewayWarningsTest {
    private static List<String> warnings(Set<String> first, Set<String> second, String... configured) {
        return GatewayWarnings.of(
                BodyMode.BUFFERED, new TreeMap<>(Map.of("w1", first, "w2", second)), Set.of(configured), false);
    }

    @Test
    void interchangeableWorkersInBufferedModeNeedNone() {
        assertThat(warnings(Set.of(), Set.of())).isEmpty();
        assertThat(warnings(Set.of(), Set.of(), "a")).isEmpty();
        assertThat(warnings(Set.of("a", "alias"), Set.of(), "a", "alias")).isEmpty();
        assertThat(warnings(Set.of("a", "b"), Set.of("b", "a"), "a", "b", "retired"))
                .isEmpty();
    }

    @Test
    void namesTwoWorkersThatDiffer() {
        assertThat(warnings(Set.of("a"), Set.of("b", "a")))
                .singleElement()
                .asString()
                .startsWith("The workers are not interchangeable: w1 serves a but w2 serves a, b.");
    }

    @Test
    void suspectsUndeclaredWorkersWhenSeveralModelsAreNamed() {
        for (List<String> warnings :
                List.of(warnings(Set.of(), Set.of(), "a", "b"), warnings(Set.of("a"), Set.of(), "b"))) {
            assertThat(warnings).singleElement().asString().startsWith("The workers may not be interchangeable");
        }
    }

    @Test
    void duplexDoesNotFailOpen() {
        assertThat(GatewayWarnings.of(BodyMode.DUPLEX, Map.of("w1", Set.of()), Set.of(), true))
                .singleElement()
                .asString()
                .startsWith("Duplex mode does not fail open");
    }

    @Test
    void withRoutesForModelsOnlyWhatEnvoyCannotReadIsAtRisk() {
        assertThat(GatewayWarnings.of(BodyMode.BUFFERED, Map.of("w1", Set.of("a"), "w2", Set.of("b")), Set.of(), true))
                .singleElement()
                .asString()
                .contains("a form or a compressed body", "--fail-closed");
    }
}
