package io.warmpath.policy;

import java.util.List;

/**
 * What all the candidates for one request amount to.
 *
 * @param meanTailAgeNanos among those that have evicted
 * @param hotTokens the longest part of the prompt that a running request shares
 * @param hotSharers the most requests that share it on one worker
 */
record FleetView(
        double meanRequests, double meanSecondsPerToken, double meanTailAgeNanos, int hotTokens, int hotSharers) {
    static FleetView of(List<WorkerCandidate> candidates) {
        double requests = 0;
        double secondsPerToken = 0;
        double tailAges = 0;
        int evicting = 0;
        WorkerCandidate.Match hottest = candidates.get(0).match();
        for (WorkerCandidate worker : candidates) {
            requests += worker.load().requests();
            secondsPerToken += worker.load().secondsPerToken();
            if (worker.cache().tailAgeNanos() >= 0) {
                tailAges += worker.cache().tailAgeNanos();
                evicting++;
            }
            WorkerCandidate.Match match = worker.match();
            int longer = match.runningTokens() - hottest.runningTokens();
            if (longer > 0 || (longer == 0 && match.sharers() > hottest.sharers())) {
                hottest = match;
            }
        }
        return new FleetView(
                requests / candidates.size(),
                secondsPerToken / candidates.size(),
                tailAges / Math.max(1, evicting),
                hottest.runningTokens(),
                hottest.sharers());
    }
}
