package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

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

    /** The model's turnover at each sampled block's last use, oldest first. */
    @GuardedBy("this")
    private final Map<Long, Double> usedAt = new LinkedHashMap<>();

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
        int added = 0;
        // Tail first, as engines evict.
        for (int i = sample.length - 1; i >= 0; i--) {
            Double before = usedAt.remove(sample[i]);
            usedAt.put(sample[i], now);
            weight += before == null ? 1 : 1 - kept(before, now);
            added += before == null ? 1 : 0;
        }
        for (Iterator<Double> oldest = usedAt.values().iterator(); usedAt.size() > SAMPLES; oldest.remove()) {
            weight -= kept(oldest.next(), now);
        }
        model.tookIn((double) added / SAMPLES);
    }

    /** Of the cache, from 0 to 1. */
    public synchronized double share() {
        fade();
        return Math.max(0, weight) / SAMPLES;
    }

    public synchronized void clear() {
        usedAt.clear();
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
