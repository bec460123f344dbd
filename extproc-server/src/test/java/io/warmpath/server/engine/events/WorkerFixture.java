package io.warmpath.server.engine.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.events.KvEventIndex;
import io.warmpath.index.events.WorkerBlocks;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** One worker's blocks, asked about in the block numbers of {@link Payloads}. */
abstract class WorkerFixture {
    final BlockHasher keys = new BlockHasher(new Random(1));
    final KvEventIndex index = new KvEventIndex(keys, () -> 0);
    final WorkerBlocks blocks = index.addWorker(0);
    final Counters counters = new Counters();

    long[] keysOf(String adapter, String salt, int... prompt) {
        return keys.ofTokens(Payloads.tokens(prompt), prompt.length * Payloads.BLOCK, Payloads.BLOCK, adapter, salt);
    }

    int match(long[] promptKeys) {
        int[] matched = new int[1];
        index.match(promptKeys, promptKeys.length, matched);
        return matched[0];
    }

    boolean holds(int block) {
        return match(keysOf(null, null, block)) == 1;
    }

    /** Which first blocks below 100 are held. */
    List<Integer> held() {
        return IntStream.range(0, 100).filter(this::holds).boxed().toList();
    }
}
