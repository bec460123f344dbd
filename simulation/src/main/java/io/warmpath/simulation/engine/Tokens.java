package io.warmpath.simulation.engine;

import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;

/** A run of tokens, which need not be held in memory. Ranges include {@code from} and exclude {@code to}. */
public interface Tokens {
    int[] copy(int from, int to);

    /** Equal for equal tokens at the same place, and almost never otherwise. */
    long digest(int from, int to);

    static Tokens of(int[] prompt, int[] output) {
        int[] all = Arrays.copyOf(prompt, prompt.length + output.length);
        System.arraycopy(output, 0, all, prompt.length, output.length);
        return new Tokens() {
            @Override
            public int[] copy(int from, int to) {
                return Arrays.copyOfRange(all, from, to);
            }

            @Override
            public long digest(int from, int to) {
                return Hashing.komihash5_0()
                        .hashStream()
                        .putInts(all, from, to - from)
                        .getAsLong();
            }
        };
    }
}
