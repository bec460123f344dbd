package io.warmpath.policy;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/**
 * Minimises the delay that a placement causes, in seconds:
 *
 * <pre>
 * cost = crowding^(1 + busy) × (queue + tokenTime × ((2.5 + busy)·U + 1500·F + A/4 + 3·S))
 *        + meanTokenTime × 8·U·live²·(1 − busy)
 * </pre>
 *
 * <p><b>Its own wait.</b> {@code queue} is the prefill ahead of it, in seconds at the worker's learned speed, and U its
 * own uncached tokens, each counted for more the deeper it lies. So a slow GPU or a sick pod gets less, with nothing to
 * set. {@code tokenTime}, in seconds per token, is the geometric mean of the worker's and the fleet's, since slowness also
 * shows in the queue and the crowding. S is the KV space that the request would lack, which frees up only as others
 * finish. F is the share of the cache that is pinned, which each of its decode steps has to read.
 *
 * <p><b>The delay to others.</b> U counts more than twice, since it also holds up whoever comes next; that is what makes a hit
 * worth a somewhat longer queue. A, the KV space that it newly pins, slows every later step. {@code crowding} scales
 * all this by the worker's requests against the fleet's mean. The factor is never under a half, so an empty new pod is filled
 * only as fast as it prefills. {@code busy} is that mean over 64, and at most 2: a prefill stalls every request on its
 * worker, so the fuller the fleet, the more the others count against this request's own wait.
 *
 * <p><b>Idle conversations.</b> A worker with few requests may hold many conversations that are between turns. New tokens
 * would evict them, and hold up their next turns. {@code live} is the share of the worker's cache in recent use, with
 * this request's new tokens. Its square makes a new conversation go where there is room, and keeps an old one where it is.
 * The term fades to 0 as the fleet gets busy, since running requests then fill the caches, and crowding counts those.
 *
 * <p><b>Hot prefixes.</b> Copying a prefix that many running requests share pays for itself over the requests to come,
 * so that part of U is discounted, the more the more share it.
 *
 * <p>The constants are ratios of one token's prefill to another cost, and do not depend on a fleet's speed or size.
 */
final class WarmpathPolicy implements RoutingPolicy {
    private static final double PREFILL_WEIGHT = 2.5;
    private static final double EVICTION_WEIGHT = 8;
    private static final double PINNING_WEIGHT = 0.25;
    private static final double SHORTAGE_WEIGHT = 3;

    /** What decoding beside a full cache costs more than beside an empty one, in tokens of prefill. */
    private static final double FULL_CACHE_TOKENS = 1500;
    /** The rest is left for the output of the requests already there. */
    private static final double USABLE_SHARE = 0.9;

    private static final double LEAST_CROWDING = 0.5;
    private static final double REQUESTS_WHEN_BUSY = 64;

    /** Past this, evening out the requests would bury the slower workers. */
    private static final double MAX_BUSY = 2;

    /** How many further sharers halve a prefix's price. */
    private static final double SHARERS_TO_HALVE = 3;

    @Override
    public int choose(List<WorkerCandidate> candidates, RandomGenerator random) {
        return Cheapest.of(candidates, costAmong(candidates), random);
    }

    @Override
    public ToDoubleFunction<WorkerCandidate> costAmong(List<WorkerCandidate> candidates) {
        FleetView fleet = FleetView.of(candidates);
        return worker -> cost(worker, fleet);
    }

    @Override
    public boolean choosesFromSample() {
        return true;
    }

    private static double cost(WorkerCandidate worker, FleetView fleet) {
        WorkerCandidate.Match match = worker.match();
        WorkerCandidate.Load load = worker.load();
        double capacity = worker.cache().capacityTokens();
        double uncached = discountedTokens(match, fleet);
        double prefill =
                load.speed().seconds(uncached, Math.max(0, match.promptTokens() - uncached)) / load.secondsPerToken();
        double live = Math.max(worker.kvCacheUsage(), worker.cache().recentShare()) + match.uncachedTokens() / capacity;
        double pinned = load.activeTokens() + match.addedTokens();
        double shortage = Math.max(0, pinned - USABLE_SHARE * capacity);
        double busy = Math.min(MAX_BUSY, fleet.meanRequests() / REQUESTS_WHEN_BUSY);
        // A request without a prompt evicts nothing, and should go by the running requests alone.
        double evicted =
                match.promptTokens() == 0 ? 0 : EVICTION_WEIGHT * live * live * Math.max(0, 1 - busy) * prefill;
        double tokens = (PREFILL_WEIGHT + busy) * prefill
                + FULL_CACHE_TOKENS * pinned / capacity
                + PINNING_WEIGHT * match.addedTokens()
                + SHORTAGE_WEIGHT * shortage;
        double tokenTime = Math.sqrt(load.secondsPerToken() * fleet.meanSecondsPerToken());
        double crowding = (1 + fleet.meanRequests() + load.requests()) / (1 + 2 * fleet.meanRequests());

        return Math.max(LEAST_CROWDING, Math.pow(crowding, 1 + busy)) * (load.queueSeconds() + tokenTime * tokens)
                + fleet.meanSecondsPerToken() * evicted;
    }

    /** At least 1, so that load still counts when the prompt is unknown or empty. */
    private static double discountedTokens(WorkerCandidate.Match match, FleetView fleet) {
        double uncached = match.uncachedTokens();
        double hotAndMissing = Math.min(uncached, fleet.hotTokens() - (match.promptTokens() - uncached));
        double others = Math.max(0, fleet.hotSharers() - 1);
        return Math.max(1, uncached - Math.max(0, hotAndMissing) * others / (others + SHARERS_TO_HALVE));
    }

    /**
     * What all the candidates for one request amount to.
     *
     * @param hotTokens the longest part of the prompt that a running request shares
     * @param hotSharers the most requests that share it on one worker
     */
    private record FleetView(double meanRequests, double meanSecondsPerToken, int hotTokens, int hotSharers) {
        static FleetView of(List<WorkerCandidate> candidates) {
            double requests = 0;
            double secondsPerToken = 0;

            WorkerCandidate.Match hottest = candidates.get(0).match();
            for (WorkerCandidate worker : candidates) {
                requests += worker.load().requests();
                secondsPerToken += worker.load().secondsPerToken();
                WorkerCandidate.Match match = worker.match();
                int longer = match.runningTokens() - hottest.runningTokens();
                if (longer > 0 || (longer == 0 && match.sharers() > hottest.sharers())) {
                    hottest = match;
                }
            }
            return new FleetView(
                    requests / candidates.size(),
                    secondsPerToken / candidates.size(),
                    hottest.runningTokens(),
                    hottest.sharers());
        }
    }
}
