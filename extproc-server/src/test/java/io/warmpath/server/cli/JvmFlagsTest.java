package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JvmFlagsTest {
    private static final String SERIAL = "-XX:+UseSerialGC";

    @Test
    void onlyALargeHeapWithCoresToSpareKeepsTheJvmsCollector() {
        assertThat(new JvmFlags(2, 8L << 30, false).before(List.of("-Xmx8g"))).contains(SERIAL);
        assertThat(new JvmFlags(64, 1L << 30, false).before(List.of())).contains(SERIAL);
        assertThat(new JvmFlags(4, 8L << 30, false).before(List.of())).doesNotContain(SERIAL);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseG1GC", "-XX:+UseZGC", "-Xmn1g", "-XX:MaxNewSize=1g", "-XX:MaxHeapFreeRatio=50"})
    void theUsersChoiceOfCollectionReplacesOurs(String own) {
        assertThat(new JvmFlags(2, 1L << 30, true).before(List.of(own)))
                .contains("-XX:+ExitOnOutOfMemoryError", "-XX:+UseTransparentHugePages")
                .doesNotContain(SERIAL, "-Xmn32m");
    }
}
