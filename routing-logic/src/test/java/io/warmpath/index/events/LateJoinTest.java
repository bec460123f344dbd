package io.warmpath.index.events;

import static io.warmpath.index.Letters.stored;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.index.Letters;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine holds blocks whose stores we never saw. */
class LateJoinTest extends IndexFixture {
    @Test
    void aStoreUnderAnUnknownParentIsNotTakenForAFirstBlock() {
        assertThat(first.store(stored("AB", "C"))).isEqualTo(WorkerBlocks.Outcome.ORPHANED);
        assertThat(match("C")).containsExactly(0, 0);
        assertThat(first.blocks()).isZero();
        assertThat(first.blockSize()).isEqualTo(Letters.BLOCK);
    }

    @Test
    void aStoreThatContinuesARoutedPromptRevealsItsPrefix() {
        route(first, "SYSAB");
        first.store(stored("SYS", "ABO"));
        assertThat(match("SYSABO")).containsExactly(6, 0);
        assertThat(match("SYSX")).containsExactly(3, 0);
        first.store(stored("SYS", "X"));
        assertThat(match("SYSX")).containsExactly(4, 0);
    }

    @Test
    void aRevealedPrefixGoesWhenItsEndIsEvicted() {
        route(first, "PQRA");
        first.store(stored("PQR", "A"));
        route(first, "PQB");
        first.store(stored("PQ", "B"));
        evict(first, "PQRA");
        evict(first, "PQR");
        assertThat(match("PQRA")).containsExactly(2, 0);
        evict(first, "PQB");
        evict(first, "PQ");
        assertThat(first.blocks()).isZero();
    }

    @Test
    void oneRequestPlacesEverythingThatWasWaiting() {
        first.store(stored("SYS", "AB"));
        first.store(stored("SYSAB", "C"));
        first.store(stored("SYS", "XYZ"));
        first.store(stored("SYSX", "W"));
        evict(first, "SYSXYZ");

        route(first, "SYSABCD");
        first.store(stored("SYSABC", "D"));
        assertThat(match("SYSABCD")).containsExactly(7, 0);
        assertThat(match("SYSXYZ")).containsExactly(5, 0);
        assertThat(match("SYSXW")).containsExactly(5, 0);
    }

    @Test
    void aParentThatIsStoredAgainPlacesItsChildren() {
        first.store(stored("AB", "C"));
        first.store(stored("", "AB"));
        assertThat(match("ABC")).containsExactly(3, 0);
    }

    @Test
    void aStoreThatFitsTwoPromptsIsNotGuessed() {
        route(first, "PA");
        route(first, "QA");
        first.store(stored("P", "A"));
        assertThat(first.blocks()).isZero();
    }

    @Test
    void aPrefixWithAKnownEngineHashIsNotTheUnknownParent() {
        first.store(stored("", "Q"));
        route(first, "PA");
        route(first, "QA");
        first.store(stored("P", "A"));
        assertThat(match("PA")).containsExactly(2, 0);
        assertThat(match("QA")).containsExactly(1, 0);
    }

    @Test
    void allThatThePromptAndTheStoreShareMustAgree() {
        route(first, "PAB");
        route(second, "QAC");
        first.store(stored("Q", "AC"));
        assertThat(first.blocks()).isZero();
    }

    @Test
    void aDeepQueueDoesNotKeepThePrefixHidden() {
        IntFunction<String> question = n -> String.valueOf((char) (1000 + n));
        for (int n = 0; n < 300; n++) {
            route(first, "SYS" + question.apply(n));
            if (n >= 200) {
                first.store(stored("SYS", question.apply(n - 200)));
            }
        }
        assertThat(match("SYS" + question.apply(7))).containsExactly(4, 0);
        assertThat(first.blocks()).isEqualTo(103);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void neverClaimsMoreThanAnLruEngineHoldsAndComesToAgree(int seed) {
        Random random = new Random(seed);
        Set<String> engine = new LinkedHashSet<>();
        List<String> prompts = new ArrayList<>(List.of("system", "tools", "systole"));
        int agreed = 0;
        for (int step = 0; step < 3000; step++) {
            String earlier = prompts.get(random.nextBoolean() ? random.nextInt(3) : random.nextInt(prompts.size()));
            String prompt = earlier.substring(0, random.nextInt(earlier.length() / 2, earlier.length() + 1))
                    + String.valueOf((char) (1000 + step)).repeat(random.nextInt(1, 4));
            prompts.add(prompt);
            if (prompts.size() > 150) {
                prompts.remove(3);
            }
            if (step % 1000 == 300) {
                first.reset();
            }

            int held = Letters.match(prompt, engine::contains);
            int predicted = match(prompt)[0];
            assertThat(predicted).isLessThanOrEqualTo(held);
            agreed += step % 1000 >= 800 && predicted == held ? 1 : 0;

            route(first, prompt);
            first.store(stored(prompt.substring(0, held), prompt.substring(held)));
            for (int end = prompt.length(); end > 0; end--) {
                engine.remove(prompt.substring(0, end));
                engine.add(prompt.substring(0, end));
            }
            while (engine.size() > 200) {
                String oldest = engine.iterator().next();
                engine.remove(oldest);
                evict(first, oldest);
            }
        }
        // An inferred prefix is forgotten with its last block, which the engine may evict long before the first.
        assertThat(agreed).isBetween(594, 600);
        engine.forEach(prefix -> evict(first, prefix));
        assertThat(first.blocks()).isZero();
    }
}
