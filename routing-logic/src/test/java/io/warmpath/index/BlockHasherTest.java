package io.warmpath.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlockHasherTest {
    private final BlockHasher keys = new BlockHasher(new Random(1));

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 4, 6, 16, 1056})
    void changingAnyTokenChangesItsKeyAndAllLaterOnes(int blockSize) {
        int[] ids = new int[3 * blockSize];
        long[] original = keys.ofTokens(ids, ids.length, blockSize, null, null);
        Set<Long> seen = new HashSet<>(List.of(original[1], original[2]));
        for (int i = blockSize; i < 2 * blockSize; i++) {
            int[] changed = ids.clone();
            changed[i] = -1;
            long[] after = keys.ofTokens(changed, ids.length, blockSize, null, null);
            assertThat(after[0]).isEqualTo(original[0]);
            assertThat(seen.add(after[1]) && seen.add(after[2])).isTrue();
        }
    }

    @Test
    void onlyFullBlocksHaveKeys() {
        assertThat(keys.ofTokens(new int[64], 0, 16, null, null)).isEmpty();
        assertThat(keys.ofTokens(new int[64], 15, 16, null, null)).isEmpty();
        assertThat(keys.ofTokens(new int[64], 47, 16, null, null)).hasSize(2);
    }

    @Test
    void adapterAndSaltCannotPassForEachOther() {
        String[][] pairs = {{null, null}, {"a", null}, {null, "a"}, {"a", "b"}, {"ab", null}, {"b", "a"}};
        assertThat(Arrays.stream(pairs).map(pair -> keys.ofTokens(new int[4], 4, 4, pair[0], pair[1])[0]))
                .doesNotHaveDuplicates();
        assertThat(keys.ofTokens(new int[4], 4, 4, null, "")).isEqualTo(keys.ofTokens(new int[4], 4, 4, null, null));
    }

    @Test
    void keysDependOnTheSecret() {
        assertThat(Letters.keys(new BlockHasher(new Random(2)), "A")).isNotEqualTo(Letters.keys(keys, "A"));
    }

    @Test
    void aMillionSimilarBlocksDoNotCollide() {
        long distinct = IntStream.range(0, 1_000_000)
                .mapToLong(n ->
                        keys.ofTokens(new int[] {n % 100, 0, n / 100 % 100, 0, 0, n / 10_000}, 6, 6, null, null)[0])
                .distinct()
                .count();
        assertThat(distinct).isEqualTo(1_000_000);
    }

    @Test
    void textIsReadFromTheBuffersWindow() {
        ByteBuffer window =
                ByteBuffer.wrap("..xaaaabbbbcc".getBytes(UTF_8), 2, 11).slice().position(1);
        long[] plain = keys.ofText(ByteBuffer.wrap("aaaabbbb".getBytes(UTF_8)), 4, null, null);
        assertThat(keys.ofText(window, 4, null, null)).hasSize(2).isEqualTo(plain);
        assertThat(window.position()).isEqualTo(1);
        assertThat(keys.ofText(ByteBuffer.wrap("aaaXbbbb".getBytes(UTF_8)), 4, null, null))
                .doesNotContain(plain);
    }
}
