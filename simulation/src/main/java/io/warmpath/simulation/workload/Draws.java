package io.warmpath.simulation.workload;

import io.warmpath.simulation.trace.TracePrompt;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The random choices that generated traffic is made of. Lengths are in tokens. */
final class Draws {
    private static final int TOKENS_PER_ID = 128;
    static final TracePrompt EMPTY = new TracePrompt(0, new long[0], TOKENS_PER_ID);

    private final SplittableRandom random;
    private final long seed;

    Draws(long seed) {
        this.random = new SplittableRandom(seed);
        this.seed = random.nextLong();
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    /** The gap between events that come independently. */
    long gapNanos(double meanSeconds) {
        return Math.round(-Math.log(1 - random.nextDouble()) * meanSeconds * 1e9);
    }

    /** Log-normal, as lengths in real traffic are: a tenth are over 2.8 times the median, and none over 16 times. */
    int length(int median) {
        return (int) Math.max(1, median * Math.min(16, Math.exp(0.8 * random.nextGaussian())));
    }

    /** One of {@code 0..count-1}, with a chance that falls about as 1 / rank^0.75. */
    int popular(int count) {
        double root = 1 + random.nextDouble() * (Math.pow(count + 1, 0.25) - 1);
        return Math.min(count, (int) Math.pow(root, 4)) - 1;
    }

    /** The same text whenever it is asked for by this name. */
    TracePrompt shared(long name, int least, int most) {
        SplittableRandom text = new SplittableRandom(new SplittableRandom(seed + name).nextLong());
        return append(EMPTY, text.nextInt(least, most + 1), text);
    }

    /** The prompt, followed by text that no other has. */
    TracePrompt append(TracePrompt prompt, int tokens) {
        return append(prompt, tokens, random);
    }

    private static TracePrompt append(TracePrompt prompt, int tokens, SplittableRandom text) {
        int total = prompt.tokens() + tokens;
        long[] ids = Arrays.copyOf(prompt.ids(), total / TOKENS_PER_ID);
        for (int i = prompt.ids().length; i < ids.length; i++) {
            ids[i] = text.nextLong();
        }
        return new TracePrompt(total, ids, TOKENS_PER_ID);
    }
}
