package io.warmpath.server.engine.events;

import static io.warmpath.server.engine.events.Payloads.batch;
import static io.warmpath.server.engine.events.Payloads.removed;
import static io.warmpath.server.engine.events.Payloads.stored;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SequencerTest extends WorkerFixture {
    private static final Batch END = new Batch(-1, new byte[0]);

    private final List<Batch> published = new ArrayList<>();
    private Sequencer sequencer = new Sequencer("w", blocks, true, counters);
    private int expired;
    private int clock;

    private Batch publish(Object... events) {
        Batch batch = new Batch(published.size(), batch(clock++, events));
        published.add(batch);
        return batch;
    }

    /** Answers replays until none is needed, with those messages of each reply that pass the filter. */
    private void replay(IntPredicate delivers) {
        for (int rounds = 0; sequencer.needsReplay(); rounds++) {
            assertThat(rounds).isLessThan(200);
            long from = Math.max(expired, sequencer.beginReplay());
            List<Batch> reply =
                    Stream.concat(published.stream().skip(from), Stream.of(END)).toList();
            boolean wantsMore = true;
            for (int i = 0; i < reply.size() && wantsMore; i++) {
                wantsMore = !delivers.test(i) || sequencer.replayed(reply.get(i));
            }
            if (wantsMore) {
                sequencer.replayBrokeOff();
            }
        }
    }

    private void replay() {
        replay(i -> true);
    }

    private void withoutReplay() {
        sequencer = new Sequencer("w", blocks, false, counters);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 41})
    void aSequenceThatGoesBackIsARestart(int afterRestart) {
        withoutReplay();
        sequencer.live(new Batch(41, batch(1, stored(1))));
        sequencer.live(new Batch(afterRestart, batch(1, stored(2))));
        assertThat(held()).containsExactly(2);
        assertThat(counters.restarts).hasValue(1);
        assertThat(counters.gaps).hasValue(0);
    }

    @Test
    void aGapThatCannotBeReplayedLeavesNoPhantom() {
        withoutReplay();
        sequencer.live(publish(stored(1)));
        publish(removed(1));
        sequencer.live(publish(stored(2)));
        assertThat(held()).containsExactly(2);
        assertThat(counters.gaps).hasValue(1);
    }

    @Test
    void aGapIsReplayedAndNothingAppliedTwice() {
        sequencer.live(publish(stored(1), stored(2)));
        publish(removed(1), stored(3));
        sequencer.live(publish(stored(4)));
        Batch late = publish(stored(5));
        assertThat(held()).containsExactly(1, 2);
        replay();
        sequencer.live(late);
        assertThat(held()).containsExactly(2, 3, 4, 5);
        sequencer.live(publish(removed(2), removed(4), removed(5)));
        assertThat(held()).containsExactly(3);
        assertThat(counts()).containsExactly(5, 9, 0, 0, 1, 1, 0, 0, 0);
        assertThat(sequencer.backlogBytes()).isZero();
    }

    @Test
    void expiredHistoryIsNoticed() {
        sequencer.live(publish(stored(1)));
        publish(removed(1));
        publish(stored(2));
        expired = 2;
        sequencer.live(publish(stored(3)));
        replay();
        assertThat(held()).containsExactly(2, 3);
    }

    @Test
    void aSilentReplaySocketIsGivenUp() {
        sequencer.live(publish(stored(1)));
        publish(removed(1));
        sequencer.live(publish(stored(2)));
        replay(i -> false);
        assertThat(held()).containsExactly(2);
        assertThat(counters.replays).hasValue(3);
    }

    @ParameterizedTest
    @CsvSource({"1000, 99999", "1000, 1200", "1000, 2500", "1500, 3500"})
    void messagesThatTheReplaySocketDropsAreAskedForAgain(int dropFrom, int dropTo) {
        IntStream.range(0, 3500).forEach(n -> publish(stored(n)));
        sequencer.doubt();
        replay(i -> i < dropFrom || i >= dropTo);
        assertThat(blocks.blocks()).isEqualTo(3500);
        assertThat(counters.batches).hasValue(3500);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 3, 4, 20})
    void aRestartIsFoundHoweverFarTheNewEngineHasGot(int newBatches) {
        IntStream.range(50, 53).forEach(n -> sequencer.live(publish(stored(n))));
        published.clear();
        IntStream.range(0, newBatches).forEach(n -> publish(stored(n)));
        sequencer.doubt();
        replay();
        assertThat(held()).isEqualTo(IntStream.range(0, newBatches).boxed().toList());
        assertThat(counters.restarts).hasValue(1);
    }

    @Test
    void reconnectingToTheSameEngineKeepsItsBlocks() {
        sequencer.live(publish(stored(1)));
        sequencer.live(publish(stored(2)));
        expired = 1;
        sequencer.doubt();
        replay();
        assertThat(held()).containsExactly(1, 2);
        assertThat(counters.restarts).hasValue(0);
    }

    @Test
    void anotherEnginesReplaySocketDoesNotCauseEndlessReplays() {
        IntStream.range(0, 9).forEach(n -> publish(stored(n)));
        sequencer.live(new Batch(5, batch(-1, stored(50))));
        replay();
        assertThat(held()).containsExactly(50);
    }

    @Test
    void aFullBacklogDropsWhatTheReplayThenBrings() {
        sequencer.doubt();
        for (int n = 0; n < 24; n++) {
            sequencer.live(publish(stored(n, "padding", new byte[1 << 20])));
        }
        assertThat(sequencer.backlogBytes()).isBetween(15L << 20, (long) Backlog.MAX_BYTES);
        assertThat(counters.droppedBatches).hasValue(9);
        replay();
        assertThat(held()).hasSize(24);
        assertThat(sequencer.backlogBytes()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void endsUpWithTheEnginesBlocksThroughLossesAndRestarts(int seed) {
        Random random = new Random(seed);
        Set<Integer> engine = new TreeSet<>();
        for (int step = 0; step < 4000; step++) {
            int block = random.nextInt(20);
            boolean stores = engine.add(block) || !engine.remove(block);
            Batch batch = publish(stores ? stored(block) : removed(block));
            int fate = random.nextInt(100);
            if (fate == 0) {
                published.clear();
                engine.clear();
            }
            if (fate < 3) {
                sequencer.doubt();
            } else if (fate > 20) {
                sequencer.live(batch);
            }
            if (fate > 70) {
                replay();
                assertThat(held()).containsExactlyElementsOf(engine);
            }
        }
    }
}
