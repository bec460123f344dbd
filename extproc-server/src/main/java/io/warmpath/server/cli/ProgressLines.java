package io.warmpath.server.cli;

import io.warmpath.simulation.replay.Progress;
import io.warmpath.simulation.replay.Scenario;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Says how far a replay has come, every few seconds until closed. */
final class ProgressLines implements AutoCloseable {
    private static final int PERIOD_SECONDS = 3;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> printing;

    ProgressLines(Progress progress, Scenario scenario, int policies, PrintWriter out) {
        // A search for the goal's edge takes a number of replays that is not known beforehand.
        String planned = scenario.goal().isStated()
                ? ""
                : String.format(Locale.ROOT, " of %,d", scenario.workload().requests() * policies);
        Runnable print = () -> out.printf(
                Locale.ROOT,
                "Replayed %,d%s requests; %d of %d policies done%n",
                progress.requestsSent(),
                planned,
                progress.policiesDone(),
                policies);
        this.printing = timer.scheduleAtFixedRate(print, PERIOD_SECONDS, PERIOD_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        printing.cancel(false);
        timer.shutdown();
    }
}
