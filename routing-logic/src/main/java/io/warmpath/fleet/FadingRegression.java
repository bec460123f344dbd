package io.warmpath.fleet;

import java.util.Arrays;

/** Linear least squares whose samples fade, and whose answer falls back on a prior where they say little. Not thread-safe. */
final class FadingRegression {
    private final int size;
    /** The normal equations, each row followed by its right-hand side. */
    private final double[][] sums;

    FadingRegression(int size) {
        this.size = size;
        this.sums = new double[size][size + 1];
    }

    /** Adds the sample {@code features · x = target}, after multiplying the weight of all earlier ones by {@code kept}. */
    void add(double[] features, double target, double kept) {
        for (int row = 0; row < size; row++) {
            for (int column = 0; column <= size; column++) {
                sums[row][column] =
                        kept * sums[row][column] + features[row] * (column < size ? features[column] : target);
            }
        }
    }

    /**
     * @param priorWeights for each unknown, how many samples its prior is worth; above 0
     * @param kept a factor on the weight of the samples
     */
    double[] solve(double[] prior, double[] priorWeights, double kept) {
        // Row by row, since the JVM allocates two dimensions at once much more slowly.
        double[][] rows = new double[size][];
        for (int row = 0; row < size; row++) {
            rows[row] = new double[size + 1];
            for (int column = 0; column <= size; column++) {
                rows[row][column] = kept * sums[row][column];
            }
            rows[row][row] += priorWeights[row];
            rows[row][size] += priorWeights[row] * prior[row];
        }
        // Gauss-Jordan. The prior makes the matrix positive definite, so no pivot is 0.
        for (int pivot = 0; pivot < size; pivot++) {
            for (int row = 0; row < size; row++) {
                double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
                for (int column = pivot; column <= size; column++) {
                    rows[row][column] -= factor * rows[pivot][column];
                }
            }
        }
        double[] solution = new double[size];
        Arrays.setAll(solution, row -> rows[row][size] / rows[row][row]);
        return solution;
    }
}
