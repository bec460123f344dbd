package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.BitSet;

/**
 * How much of one worker's cache is in recent use, by running requests and by conversations between their turns.
 * Thread-safe.
 *
 * <p>It keeps a small model of the cache: one block of each prompt for every 256th of the capacity, in LRU order, so a
 * shared prefix counts once. A block counts fully when it is used, and then fades. The fading goes by the new tokens that
 * all the model's workers take in, and not by the clock, so it suits pauses of any length.
 */
public final class WorkingSet {
    private static final int SAMPLES = 256;
    /** A block has faded to 1/e when the workers have filled this share of their caches with new tokens. */
    private static final double FADE_TURNOVER = 0.3;

    private volatile Baseline model = new Baseline();

    /** The sampled blocks, oldest first. Arrays, since boxed entries that live for minutes keep the collector busy. */
    @GuardedBy("this")
    private final long[] keys = new long[SAMPLES];

    /** The model's turnover at each one's last use. */
    @GuardedBy("this")
    private final double[] usedAt = new double[SAMPLES];

    @GuardedBy("this")
    private int size;

    @GuardedBy("this")
    private double weight;

    @GuardedBy("this")
    private double weighedAt;

    /** The keys that stand for a prompt in a cache of this many blocks. */
    public static long[] sample(long[] keys, double capacityBlocks) {
        double stride = Math.max(1, capacityBlocks) / SAMPLES;
        long[] sample = new long[(int) Math.min(SAMPLES, Math.ceil(keys.length / stride - 0.5))];
        // In a cache of fewer blocks than samples, one block stands for several.
        Arrays.setAll(sample, i -> keys[Math.min(keys.length - 1, (int) ((i + 0.5) * stride))] + i);
        return sample;
    }

    synchronized void fadeWith(Baseline workers) {
        if (model != workers) {
            model = workers;
            clear();
        }
    }

    /** Call when a request is placed, and again when it ends. */
    public synchronized void used(long[] sample) {
        double now = fade();
        int added = sample.length - removeAll(sample, now);
        removeOldest(Math.max(0, size + sample.length - SAMPLES), now);
        // Tail first, as engines evict.
        for (int i = sample.length - 1; i >= 0; i--) {
            keys[size] = sample[i];
            usedAt[size++] = now;
        }
        weight += sample.length;
        model.tookIn((double) added / SAMPLES);
    }

    /** Returns how many there were. */
    @GuardedBy("this")
    private int removeAll(long[] sample, double now) {
        // Most keys are ruled out by their lowest ten bits.
        BitSet possible = new BitSet(1024);
        for (long key : sample) {
            possible.set((int) key & 1023);
        }
        int before = size;
        size = 0;
        for (int i = 0; i < before; i++) {
            if (possible.get((int) keys[i] & 1023) && contains(sample, keys[i])) {
                weight -= kept(usedAt[i], now);
            } else {
                keys[size] = keys[i];
                usedAt[size++] = usedAt[i];
            }
        }
        return before - size;
    }

    private static boolean contains(long[] sample, long key) {
        for (long sampled : sample) {
            if (sampled == key) {
                return true;
            }
        }
        return false;
    }

    @GuardedBy("this")
    private void removeOldest(int count, double now) {
        for (int i = 0; i < count; i++) {
            weight -= kept(usedAt[i], now);
        }
        size -= count;
        System.arraycopy(keys, count, keys, 0, size);
        System.arraycopy(usedAt, count, usedAt, 0, size);
    }

    /** Of the cache, from 0 to 1. */
    public synchronized double share() {
        fade();
        return Math.max(0, weight) / SAMPLES;
    }

    public synchronized void clear() {
        size = 0;
        weight = 0;
        weighedAt = model.turnover();
    }

    /** Returns the turnover now. */
    @GuardedBy("this")
    private double fade() {
        double now = model.turnover();
        weight *= kept(weighedAt, now);
        weighedAt = now;
        return now;
    }

    private static double kept(double from, double to) {
        return Math.exp((from - to) / FADE_TURNOVER);
    }
}
