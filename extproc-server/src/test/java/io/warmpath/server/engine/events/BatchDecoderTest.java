package io.warmpath.server.engine.events;

import static io.warmpath.server.engine.events.Payloads.BLOCK;
import static io.warmpath.server.engine.events.Payloads.batch;
import static io.warmpath.server.engine.events.Payloads.list;
import static io.warmpath.server.engine.events.Payloads.map;
import static io.warmpath.server.engine.events.Payloads.pack;
import static io.warmpath.server.engine.events.Payloads.removed;
import static io.warmpath.server.engine.events.Payloads.stored;
import static io.warmpath.server.engine.events.Payloads.tokens;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.server.engine.events.Payloads.Raw;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BatchDecoderTest extends WorkerFixture {
    private final BatchDecoder decoder = new BatchDecoder("w", blocks, counters);

    private void apply(Object... events) {
        decoder.apply(batch(1, events));
    }

    @Test
    void bothEncodingsClearTheWorker() {
        for (Object cleared : list(map("type", "AllBlocksCleared"), list("AllBlocksCleared"))) {
            apply(stored(7));
            assertThat(held()).containsExactly(7);
            apply(cleared);
            assertThat(held()).isEmpty();
        }
    }

    @Test
    void arraysMayBeShortOrLongAndTheRankMissing() {
        Object oldest = list("BlockStored", list(1), null, tokens(1), BLOCK);
        Object future =
                list("BlockStored", list(2), 1, tokens(2), BLOCK, null, "GPU", null, null, 0, null, null, list(map()));
        decoder.apply(pack(list(1.0, list(oldest, future))));
        assertThat(match(keysOf(null, null, 1, 2))).isEqualTo(2);
        decoder.apply(pack(list(1, list(list("BlockRemoved", list(2))), null, "more")));
        assertThat(match(keysOf(null, null, 1, 2))).isEqualTo(1);
        assertThat(counts()).containsExactly(0, 3, 0, 0, 0, 0, 0, 0, 0);
    }

    @Test
    void unknownTypesAndKeysAreNoFault() {
        apply(map("type", "BlockMoved", "block_hashes", "x"), list("BlockMoved", 1), stored(7, "session_id", list(1)));
        assertThat(held()).containsExactly(7);
        assertThat(counters.undecodable).hasValue(0);
    }

    @Test
    void signedUnsignedAndBinaryHashesNameTheSameBlock() {
        byte[] digest = HexFormat.of().parseHex("ab".repeat(24) + "fffffffffffffffe");
        List<Object> forms = list(-2, new Raw("cffffffffffffffffe"), digest);
        for (int i = 0; i < 3; i++) {
            apply(stored(7, "block_hashes", list(forms.get(i))));
            assertThat(held()).containsExactly(7);
            apply(removed(forms.get((i + 1) % 3)));
            assertThat(held()).isEmpty();
        }
        apply(stored(7, "block_hashes", list("0a")), stored(8, "block_hashes", list("0b")), removed("0a"));
        assertThat(held()).containsExactly(8);
    }

    @Test
    void pairsAreSglangsOverlappingTokens() {
        Object[] pairs = IntStream.range(0, BLOCK).mapToObj(i -> list(i, i + 1)).toArray();
        apply(stored(7, "token_ids", list(pairs)));
        int[] prompt = IntStream.rangeClosed(0, BLOCK).toArray();
        assertThat(match(keys.ofTokens(prompt, prompt.length, BLOCK, null, null)))
                .isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({
        "medium, CPU",
        "medium, CPU_PINNED",
        "medium, DISK",
        "medium, EXTERNAL",
        "medium, fs",
        "locality, REMOTE"
    })
    void otherMediaAreNotGpuHits(String field, String value) {
        apply(stored(7, field, value), removed(7, "medium", "GPU"));
        assertThat(held()).isEmpty();
        assertThat(blocks.offloadedMatch(keysOf(null, null, 7), 0, 1)).isEqualTo(1);
        apply(removed(7, field, value));
        assertThat(blocks.offloadedMatch(keysOf(null, null, 7), 0, 1)).isZero();
    }

    @Test
    void removingFromAnotherGroupLeavesTheBlock() {
        apply(stored(7, "group_idx", 0), stored(7, "group_idx", 1), list("BlockRemoved", list(7), "GPU", 1));
        assertThat(held()).containsExactly(7);
    }

    @Test
    void mambaAndWindowGroupsAreNotSlicedAndSetNoBlockSize() {
        apply(stored(7, "token_ids", tokens(7, 8), "group_idx", 0, "kv_cache_spec_kind", "mamba"));
        apply(stored(
                7,
                "token_ids",
                tokens(7, 8),
                "block_size",
                32,
                "group_idx",
                1,
                "kv_cache_spec_kind",
                "sliding_window"));
        assertThat(blocks.blockSize()).isZero();
        apply(stored(9, "group_idx", 2, "kv_cache_spec_kind", "full_attention"), removed(9, "group_idx", 0));
        assertThat(blocks.blockSize()).isEqualTo(BLOCK);
        assertThat(held()).containsExactly(9);
    }

    @Test
    void saltsAndAdaptersSeparateInEveryForm() {
        apply(
                stored(1, "extra_keys", list(list("a"))),
                stored(2, "cache_salt", "a"),
                list("BlockStored", list(3), null, tokens(3), BLOCK, null, "GPU", map("cache_salt", "a")),
                stored(4, "lora_id", 1, "lora_name", "a"),
                stored(5, "extra_keys", list(list("a")), "lora_name", "a"),
                stored(6, "lora_name", "a", "extra_keys", list(list("a", "a"))),
                stored(7, "lora_id", 1));
        assertThat(blocks.blocks()).isEqualTo(7);
        assertThat(heldUnder(null, "a")).containsExactly(1, 2, 3);
        assertThat(heldUnder("a", null)).containsExactly(4, 5);
        assertThat(heldUnder("a", "a")).containsExactly(6);
        assertThat(heldUnder(null, null)).isEmpty();
        assertThat(heldUnder(null, "b")).isEmpty();
        assertThat(heldUnder("b", null)).isEmpty();
    }

    @Test
    void anAdapterOnLaterBlocksIsNotMistakenForAnythingElse() {
        apply(
                stored(1, "lora_name", "a", "extra_keys", list(list("a", "s"))),
                stored(2, "parent_block_hash", 1, "lora_name", "a", "extra_keys", list(list("a"))));
        assertThat(match(keysOf("a", "s", 1, 2))).isEqualTo(2);
    }

    @Test
    void aMatchEndsAtTheFirstMediaBlock() {
        for (Object item : list(list("image-1", -3), "image-2", new byte[32])) {
            apply(map("type", "AllBlocksCleared"));
            apply(stored(
                    0,
                    "block_hashes",
                    list(1, 2, 3),
                    "token_ids",
                    tokens(1, 2, 3),
                    "extra_keys",
                    list(null, list(item), null)));
            assertThat(blocks.blocks()).isEqualTo(3);
            assertThat(match(keysOf(null, null, 1, 2, 3))).isEqualTo(1);
        }
    }

    @Test
    void aBadEventIsSkippedAndItsNeighboursApplied() {
        List<Object> bad = list(
                5,
                null,
                list(),
                list(5),
                map("block_hashes", list(1)),
                map("type", "BlockRemoved"),
                stored(9, "token_ids", "text"),
                stored(9, "token_ids", list(list(1, 2, 3))),
                stored(9, "block_size", 1L << 40),
                stored(9, "block_hashes", list(1.5)),
                stored(9, "extra_keys", list()),
                new Raw("91".repeat(1_000_000) + "00"));
        for (Object event : bad) {
            apply(stored(1), event, stored(2));
            assertThat(held()).containsExactly(1, 2);
            blocks.clear();
        }
        assertThat(counters.undecodable).hasValue(bad.size());
    }

    @ParameterizedTest
    @ValueSource(strings = {"dd7fffffff", "ddffffffff", "df7fffffff", "db7fffffff", "c67fffffff", "c97fffffff00", "c1"})
    void lengthsThatLieAllocateNothing(String header) {
        Raw lie = new Raw(header);
        List<Object> places = list(
                lie,
                list(1.0, lie),
                list(1.0, list(lie)),
                list(1.0, list(stored(9, "block_hashes", lie))),
                list(1.0, list(stored(9, "block_hashes", list(lie)))),
                list(1.0, list(stored(9, "token_ids", lie))),
                list(1.0, list(stored(9, "medium", lie))),
                list(1.0, list(stored(9, "extra_keys", lie))));
        places.forEach(payload -> decoder.apply(pack(payload)));
        assertThat(counters.undecodable).hasValue(places.size());
        assertThat(held()).isEmpty();
    }

    @Test
    void oversizedEventsAndMessagesAreCountedApart() {
        apply(stored(9, "block_hashes", new int[KvEvent.MAX_BLOCKS + 1]), stored(1));
        apply(stored(9, "token_ids", new int[KvEvent.MAX_TOKENS + 1]), stored(2));
        apply(stored(9, "cache_salt", "s".repeat(70_000)), stored(3));
        apply(stored(9, "padding", new byte[BatchDecoder.MAX_PAYLOAD_BYTES]));
        assertThat(held()).containsExactly(1, 2, 3);
        assertThat(counters.oversized).hasValue(4);
        assertThat(counters.undecodable).hasValue(0);
    }

    @Test
    void aBatchOfNothingButFaultsIsAbandoned() {
        decoder.apply(pack(list(1.0, new int[1_000_000])));
        assertThat(counters.undecodable).hasValue(BatchDecoder.MAX_FAULTS_PER_BATCH);
    }

    @Test
    void noCorruptionEscapesOrSpoilsLaterEvents() {
        Random random = new Random(1);
        byte[] sound = batch(
                1,
                stored(1, "lora_name", "a", "extra_keys", list(list("a", list("i", 0))), "group_idx", 1),
                list("BlockStored", list(new byte[32]), 1, list(list(1, 2)), 1, null, "CPU", map("cache_salt", "s")),
                removed(1, "medium", "GPU"));
        for (int i = 0; i < 20_000; i++) {
            byte[] corrupt =
                    Arrays.copyOf(sound, random.nextInt(8) == 0 ? random.nextInt(1, sound.length) : sound.length);
            for (int flips = random.nextInt(1, 4); flips > 0; flips--) {
                corrupt[random.nextInt(corrupt.length)] = (byte) random.nextInt();
            }
            decoder.apply(corrupt);
        }
        apply(map("type", "AllBlocksCleared"), stored(42));
        assertThat(blocks.blocks()).isEqualTo(1);
        assertThat(held()).containsExactly(42);
    }

    private List<Integer> heldUnder(String adapter, String salt) {
        return IntStream.range(0, 10)
                .filter(block -> match(keysOf(adapter, salt, block)) == 1)
                .boxed()
                .toList();
    }
}
