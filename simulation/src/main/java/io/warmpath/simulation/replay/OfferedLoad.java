package io.warmpath.simulation.replay;

/** How hard a replay's clients press. */
public sealed interface OfferedLoad {
    /** Requests a second, or agents. */
    double amount();

    /** The nearest load of the same kind to this amount. */
    OfferedLoad nearest(double amount);

    /** An open loop: sessions start on time, however slow the answers are. */
    record Rate(double amount) implements OfferedLoad {
        @Override
        public Rate nearest(double amount) {
            return new Rate(amount);
        }
    }

    /** A closed loop: each agent plays one session after another. */
    record AgentCount(int agents) implements OfferedLoad {
        public static final int MAX = 20_000;

        @Override
        public double amount() {
            return agents;
        }

        @Override
        public AgentCount nearest(double amount) {
            return new AgentCount((int) Math.max(1, Math.min(MAX, Math.round(amount))));
        }
    }
}
