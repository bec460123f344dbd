package io.warmpath.e2e.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** One seed's faults and requests. Odd seeds have one model on four workers, and even seeds two models on three each. Prefill workers are further ones. */
record Schedule(
        int seed,
        int models,
        int workersPerModel,
        int prefillersPerModel,
        List<Episode> episodes,
        List<Request> requests) {
    static final int REQUESTS_PER_SECOND = 8;
    private static final int CALM_MILLIS = 4000;
    private static final int CONVERSATIONS = 12;

    /** @param share of the requests that fail, where not all do */
    record Episode(int worker, Fault fault, long fromMillis, long toMillis, double share) {}

    record Request(long atMillis, int model, int conversation, boolean streams) {}

    /** Episodes follow one another. Their kinds are dealt in turn from where the seed starts, so that a few seeds have all. */
    static Schedule of(int seed, int seconds, int prefillers) {
        SplittableRandom random = new SplittableRandom(seed);
        int models = 2 - seed % 2;
        int perModel = models == 1 ? 4 : 3;
        List<Episode> episodes = new ArrayList<>();
        for (long at = CALM_MILLIS; at < seconds * 1000L - CALM_MILLIS; ) {
            List<Fault> faults = List.of(Fault.values());
            Fault fault = faults.get(1 + (4 * seed + episodes.size()) % (faults.size() - 1));
            long lasts = fault == Fault.RESTART ? 2000 : random.nextInt(8000, 20_000);
            episodes.add(new Episode(
                    random.nextInt(models * (perModel + prefillers)),
                    fault,
                    at,
                    at + lasts,
                    random.nextDouble(0.4, 1)));
            at += lasts + random.nextInt(500, 2000);
        }
        List<Request> requests = new ArrayList<>();
        for (double at = 0;
                at < seconds * 1000;
                at -= Math.log(1 - random.nextDouble()) * 1000 / (REQUESTS_PER_SECOND * models)) {
            requests.add(new Request(
                    (long) at, random.nextInt(models), random.nextInt(CONVERSATIONS), random.nextInt(4) > 0));
        }
        return new Schedule(seed, models, perModel, prefillers, episodes, requests);
    }
}
