package io.warmpath.simulation.trace;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** Recorded sessions, played over and over, each time in another order. */
final class ShuffledSessions implements Sessions {
    private final List<RecordedSession> order;
    private final Duration maxPause;
    private final Random random;
    private int played;
    private long requests;

    ShuffledSessions(List<RecordedSession> recorded, Duration maxPause, long seed) {
        this.order = new ArrayList<>(recorded);
        this.maxPause = maxPause;
        this.random = new Random(new SplittableRandom(seed).nextLong());
    }

    @Override
    public List<TraceRequest> nextSession() {
        if (played % order.size() == 0) {
            Collections.shuffle(order, random);
        }
        List<TraceRequest> session =
                order.get(played % order.size()).play(requests, played / order.size(), 0, maxPause);
        played++;
        requests += session.size();
        return session;
    }
}
