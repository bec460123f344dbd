package io.warmpath.prompt.tokenizer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SegmentRingTest {
    private static final int MAX_BYTES = 16 << 10;
    private final SegmentRing ring = new SegmentRing(MAX_BYTES);

    @ParameterizedTest
    @ValueSource(ints = {3, 200, 4000})
    void aHitGivesTheIdsThatWerePut(int longest) {
        Random random = new Random(longest);
        int hits = 0;
        for (int i = 0; i < 5000; i++) {
            hits += use(random.nextInt(60), longest) ? 1 : 0;
            assertThat(ring.bytes()).isLessThanOrEqualTo(MAX_BYTES);
        }
        assertThat(hits).isBetween(50, 4500);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 200})
    void aSegmentInUseOutlastsAnyNumberOfOthers(int longest) {
        use(1, longest);
        for (int other = 2; other < 2000; other++) {
            use(other, longest);
            assertThat(use(1, longest)).isTrue();
        }
        assertThat(use(2, longest)).isFalse();
    }

    private boolean use(int segment, int longest) {
        int[] ids = IntStream.range(0, segment * 7919 % longest)
                .map(i -> segment * 10_000 + i)
                .toArray();
        SegmentCache.Key key = new SegmentCache.Key(segment, 1, 0);
        TokenBuffer out = new TokenBuffer(0);
        out.add(-1);
        boolean held = ring.appendTo(key, out);
        if (!held) {
            out.addAll(ids);
            ring.put(key, out, 1);
        }
        assertThat(out.copyFrom(1)).isEqualTo(ids);
        return held;
    }
}
