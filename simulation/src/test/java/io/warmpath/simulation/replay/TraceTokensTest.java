package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.QueueHints;
import io.warmpath.simulation.engine.Tokens;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TraceTokensTest {
    @Test
    void digestsAgreeExactlyWhereTokensDo() {
        Random random = new Random(1);
        int equal = 0;
        for (int round = 0; round < 2000; round++) {
            int tokensPerId = 1 + random.nextInt(9);
            Tokens one = tokens(0, tokensPerId, random);
            Tokens other = tokens(1, tokensPerId, random);
            int from = random.nextInt(20);
            int to = from + 1 + random.nextInt(8);

            boolean same = Arrays.equals(one.copy(from, to), other.copy(from, to));
            assertThat(one.digest(from, to) == other.digest(from, to)).isEqualTo(same);
            assertThat(one.copy(from, to)).isEqualTo(Arrays.copyOfRange(one.copy(0, 30), from, to));
            equal += same ? 1 : 0;
        }
        assertThat(equal).isBetween(100, 1900);
    }

    private static Tokens tokens(long number, int tokensPerId, Random random) {
        TracePrompt prompt =
                new TracePrompt(10 + random.nextInt(15), random.longs(4, 0, 2).toArray(), tokensPerId);
        return new TraceTokens(new TraceRequest(number, List.of(), 0, prompt, 20, null, QueueHints.NONE));
    }
}
