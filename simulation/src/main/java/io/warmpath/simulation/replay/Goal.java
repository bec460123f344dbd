package io.warmpath.simulation.replay;

/** A latency goal, which is met when nine requests in ten are within both limits. A limit may be infinite. */
public record Goal(double firstTokenMillis, double perTokenMillis) {
    public static final double SHARE = 0.9;
    public static final Goal NONE = new Goal(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY);

    public boolean isStated() {
        return !equals(NONE);
    }
}
