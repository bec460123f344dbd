package io.warmpath.server.cli;

import io.warmpath.simulation.replay.Progress;
import io.warmpath.simulation.replay.Scenario;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Says how far a replay has come, every few seconds until closed. */
final class ProgressLines implements AutoCloseable {
    private static final int PERIOD_SECONDS = 3;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @SuppressWarnings("FutureReturnValueIgnored") // shutting the timer down cancels the task
    ProgressLines(Progress progress, Scenario scenario, int policies, PrintWriter out) {
        // With a goal, the search for the highest rate takes a number of replays that is not known beforehand.
        String planned = !scenario.goals().isEmpty()
                ? ""
                : String.format(Locale.ROOT, " of %,d", scenario.requests() * policies);
        Runnable print = () -> out.printf(
                Locale.ROOT,
                "Replayed %,d%s requests; %d of %d policies done%n",
                progress.requestsSent(),
                planned,
                progress.policiesDone(),
                policies);
        timer.scheduleAtFixedRate(print, PERIOD_SECONDS, PERIOD_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        timer.shutdown();
    }
}
