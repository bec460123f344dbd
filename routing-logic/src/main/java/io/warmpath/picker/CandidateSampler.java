package io.warmpath.picker;

import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The few workers of a large model that are weighed for one request: those that hold most of its prompt, and a random
 * sample, among which one is nearly as idle as the idlest.
 */
final class CandidateSampler {

    private static final int BY_OVERLAP = 8;
    private static final int AT_RANDOM = 16;

    private CandidateSampler() {}

    /** It includes the session's worker, and a free worker if there is one. */
    static List<WorkerMatch> of(
            PrefixMatches matches, @Nullable WorkerId sessionWorker, Predicate<Worker> isFree, RandomGenerator random) {
        WorkerSnapshot workers = matches.workers;
        int start = random.nextInt(workers.size());
        BitSet listed = longestMatches(matches, start);
        for (int i = 0; i < AT_RANDOM; i++) {
            listed.set(random.nextInt(workers.size()));
        }
        for (int i = 0; i < workers.size(); i++) {
            int position = (start + i) % workers.size();
            if (isFree.test(workers.get(position))) {
                listed.set(position);
                break;
            }
        }
        for (int i = 0; sessionWorker != null && i < workers.size(); i++) {
            if (workers.get(i).id().equals(sessionWorker)) {
                listed.set(i);
            }
        }
        return listed.stream().mapToObj(matches::get).toList();
    }

    /** Ties go to those that follow {@code start}, so that a prefix which all hold favours none. */
    private static BitSet longestMatches(PrefixMatches matches, int start) {
        int size = matches.workers.size();
        int[] positions = new int[BY_OVERLAP];
        int[] tokens = new int[BY_OVERLAP];
        rank(matches, start, size, positions, tokens);
        rank(matches, 0, start, positions, tokens);
        BitSet listed = new BitSet(size);
        for (int rank = 0; rank < BY_OVERLAP && tokens[rank] > 0; rank++) {
            listed.set(positions[rank]);
        }
        return listed;
    }

    /** Enters the workers in {@code [from, to)} into a list of the longest matches so far. */
    private static void rank(PrefixMatches matches, int from, int to, int[] positions, int[] tokens) {
        for (int position = from;
                (position = matches.nextLonger(tokens[BY_OVERLAP - 1], position, to)) < to;
                position++) {
            int cached = matches.cachedTokens(position);
            int rank = BY_OVERLAP;
            while (rank > 0 && tokens[rank - 1] < cached) {
                rank--;
            }
            if (rank < BY_OVERLAP) {
                System.arraycopy(tokens, rank, tokens, rank + 1, BY_OVERLAP - rank - 1);
                System.arraycopy(positions, rank, positions, rank + 1, BY_OVERLAP - rank - 1);
                tokens[rank] = cached;
                positions[rank] = position;
            }
        }
    }
}
