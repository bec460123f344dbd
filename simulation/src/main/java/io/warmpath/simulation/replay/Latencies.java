package io.warmpath.simulation.replay;

/** A histogram of times in milliseconds. The mean is exact, and quantiles are within 1%. */
public final class Latencies {
    private static final double LEAST = 0.01;
    private static final double LOG_STEP = Math.log(1.02);
    private static final int BUCKETS = 1200;

    private final long[] counts = new long[BUCKETS];
    private long count;
    private double sum;

    public void add(double millis) {
        counts[(int) Math.min(BUCKETS - 1, Math.log(Math.max(1, millis / LEAST)) / LOG_STEP)]++;
        count++;
        sum += millis;
    }

    public long count() {
        return count;
    }

    /** NaN if there are none. */
    public double mean() {
        return sum / (double) count;
    }

    /** The time that this share of the samples do not exceed. NaN if there are no samples. */
    public double quantile(double share) {
        double rank = Math.max(1, Math.ceil(share * (double) count));
        long seen = 0;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            seen += counts[bucket];
            if ((double) seen >= rank) {
                return LEAST * Math.exp((bucket + 0.5) * LOG_STEP);
            }
        }
        return Double.NaN;
    }
}
