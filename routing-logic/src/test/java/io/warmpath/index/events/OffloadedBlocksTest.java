package io.warmpath.index.events;

import static io.warmpath.index.events.StoredBlocks.NO_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.Letters;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Chunks of three blocks, in each shape of event. vLLM's and SGLang's are also tested on recordings. */
class OffloadedBlocksTest extends IndexFixture {
    private static final long LMCACHE_HASH = 1_000_000;

    /** LMCache names a chunk by a hash of its own. */
    private static StoredBlocks lmcacheChunk(int number, String letters) {
        int[] tokens = Letters.stored("", letters).tokens();
        Long parent = number == 0 ? null : (Long) (LMCACHE_HASH + number - 1);
        return new StoredBlocks(
                new long[] {LMCACHE_HASH + number},
                parent,
                tokens,
                tokens.length,
                Tier.CPU,
                NO_GROUP,
                null,
                null,
                null);
    }

    private static StoredBlocks lastHashOnly(String prefix) {
        return new StoredBlocks(
                new long[] {Letters.engineHash(prefix)}, null, new int[0], 0, Tier.CPU, 0, null, null, null);
    }

    private int loaded(String prompt, int onGpu) {
        return first.offloadedMatch(keysOf(prompt), onGpu, prompt.length());
    }

    @Test
    void lmcachesChunksAreKeyedByTheirTokensAndLoadedWhole() {
        first.store(Letters.stored("", "Z"));
        first.store(lmcacheChunk(0, "ABC"));
        first.store(lmcacheChunk(1, "DEF"));

        assertThat(loaded("ABCDEFG", 0)).isEqualTo(6);
        assertThat(loaded("ABCDEFG", 2)).isEqualTo(4);
        assertThat(loaded("ABCDEXG", 0)).isEqualTo(3);

        first.remove(new long[] {LMCACHE_HASH}, Tier.CPU, NO_GROUP);
        assertThat(loaded("ABCDEFG", 0)).isZero();
        assertThat(loaded("ABCDEFG", 3)).isEqualTo(3);
    }

    @Test
    void theSizeOfChunksThatOnlyNameTheirLastBlockIsLearnedFromPrompts() {
        route(first, "ABCDEFGHIJ");
        first.store(Letters.stored("", "ABCDEFGHIJ"));
        Stream.of("ABCDEFGHI", "ABCDEF", "ABC").forEach(prefix -> first.store(lastHashOnly(prefix)));
        first.remove(Letters.engineHashes("", "ABCDEFGHIJ"), Tier.GPU, NO_GROUP);

        assertThat(loaded("ABCDEFGHIJ", 0)).isEqualTo(9);
        assertThat(loaded("ABCDEFGHXJ", 0)).isEqualTo(6);
        assertThat(loaded("ABCDEFGHIJ", 7)).as("less than a chunk").isZero();
    }
}
