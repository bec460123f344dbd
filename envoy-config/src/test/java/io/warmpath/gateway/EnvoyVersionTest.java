package io.warmpath.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvoyVersionTest {
    @ParameterizedTest
    @ValueSource(strings = {"1.38", "1.38.2", "v1.38.0-dev", " 1.38 "})
    void readsTheReleaseLine(String text) {
        assertThat(EnvoyVersion.parse(text).minor()).isEqualTo(38);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "latest", "38", "2.38", "1.99999999999"})
    void refusesWhatIsNoVersion(String text) {
        assertThatThrownBy(() -> EnvoyVersion.parse(text)).hasMessageContaining("is not an Envoy version");
    }

    @Test
    void refusesAnEnvoyThatIsTooOld() {
        assertThatThrownBy(() -> EnvoyVersion.parse("1.35.4")).hasMessageContaining("1.36 or later is needed");
    }
}
