package io.warmpath.router;

import io.warmpath.fleet.Worker;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The few workers of a large pool that are weighed for one request: those that hold most of its prompt, and a random
 * sample, among which one is nearly as idle as the idlest.
 */
final class Shortlist {
    /** Pools of up to this many workers are weighed whole. */
    static final int WHOLE_UP_TO = 64;

    private static final int BY_OVERLAP = 8;
    private static final int AT_RANDOM = 16;

    private Shortlist() {}

    /** It includes the session's home, and a free worker if there is one. */
    static List<Offer> of(Survey survey, @Nullable Worker home, Predicate<Worker> isFree, RandomGenerator random) {
        Roster roster = survey.roster();
        int start = random.nextInt(roster.size());
        BitSet listed = longestMatches(survey, start);
        for (int i = 0; i < AT_RANDOM; i++) {
            listed.set(random.nextInt(roster.size()));
        }
        for (int i = 0; i < roster.size(); i++) {
            int position = (start + i) % roster.size();
            if (isFree.test(roster.get(position))) {
                listed.set(position);
                break;
            }
        }
        int atHome = home == null ? -1 : roster.indexOf(home);
        if (atHome >= 0) {
            listed.set(atHome);
        }
        return listed.stream().mapToObj(survey::offer).toList();
    }

    /** Ties go to those that follow {@code start}, so that a prefix which all hold favours none. */
    private static BitSet longestMatches(Survey survey, int start) {
        int size = survey.roster().size();
        int[] positions = new int[BY_OVERLAP];
        int[] tokens = new int[BY_OVERLAP];
        for (int i = 0, position = start; i < size; i++, position = position + 1 == size ? 0 : position + 1) {
            int cached = survey.cachedTokens(position);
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
        BitSet listed = new BitSet(size);
        for (int rank = 0; rank < BY_OVERLAP && tokens[rank] > 0; rank++) {
            listed.set(positions[rank]);
        }
        return listed;
    }
}
