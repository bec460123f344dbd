package io.warmpath.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThreadCountTest {
    @ParameterizedTest
    @CsvSource({"1,8192,2", "8,8192,8", "96,1024,5", "96,256,2"})
    void aSmallHeapOnALargeNodeGetsFewThreads(int processors, long heapMib, int threads) {
        assertThat(WarmpathServer.threadCount(processors, heapMib << 20)).isEqualTo(threads);
    }
}
