package io.warmpath.router;

import io.warmpath.api.Placement;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Worker;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The router's {@link Placement}: passes what the caller sees of a response to those who learn from it. */
final class Reservation implements Placement {
    private static final Logger LOG = LoggerFactory.getLogger(Reservation.class);

    /** What the request asked of its response. */
    record Expectation(boolean streams, boolean stored) {
        static final Expectation NOTHING = new Expectation(false, false);
    }

    private final RouterParts router;
    private final Pool pool;
    private final List<String> fallbacks;
    private final Expectation expected;
    private final int textBytes;

    // Guarded by this.
    private Claim claim;
    private @Nullable Sample sample;
    private boolean awaitsFirstToken;
    private boolean closed;

    Reservation(RouterParts router, Pool pool, Placer.Choice choice, Expectation expected, @Nullable Sample sample) {
        this.router = router;
        this.pool = pool;
        this.fallbacks = choice.fallbacks();
        this.expected = expected;
        this.textBytes = choice.offer().ticket().textBytes();
        this.claim = choice.claim();
        this.sample = sample;
    }

    @Override
    public synchronized String address() {
        return claim.worker().id().address();
    }

    @Override
    public synchronized OptionalInt rank() {
        return claim.worker().id().rank();
    }

    @Override
    public List<String> fallbacks() {
        return fallbacks;
    }

    @Override
    public synchronized boolean wantsResponseWatched() {
        return expected.stored() || sample != null;
    }

    @Override
    public synchronized void servedBy(String address) {
        Ticket ticket = claim.ticket();
        if (ticket == null || address.equals(address())) {
            return;
        }
        for (Worker worker : router.fleet().workers()) {
            if (worker.id().address().equals(address) && worker.id().rank().orElse(0) == rank().orElse(0)) {
                blame(claim.worker());
                claim.release(router.scheduler().nanoTime());
                claim = router.placer().claim(new Offer(worker, worker.mode(), ticket));
                sample = null;
                return;
            }
        }
    }

    @Override
    public synchronized void responded(int status) {
        if (closed) {
            return;
        }
        if (status >= 200 && status < 300) {
            claim.worker().errors().succeeded();
            claim.accepted(router.scheduler().nanoTime());
            awaitsFirstToken = expected.streams();
        } else if (status >= 400) {
            if (isWorkersFault(status)) {
                blame(claim.worker());
            }
            close();
        }
    }

    /** 501 answers a request that no worker of this kind supports. */
    private static boolean isWorkersFault(int status) {
        return status == 429 || (status >= 500 && status != 501);
    }

    private void blame(Worker worker) {
        if (worker.errors().failed(router.scheduler().nanoTime())) {
            LOG.warn("Worker {} keeps failing requests, and is set aside for a while", worker.id());
        }
    }

    @Override
    public synchronized void firstOutput() {
        if (awaitsFirstToken && !closed) {
            awaitsFirstToken = false;
            claim.firstToken(router.scheduler().nanoTime());
            router.admission().loadFell();
        }
    }

    @Override
    public synchronized void usage(OptionalInt promptTokens, OptionalInt cachedTokens) {
        if (closed) {
            return;
        }
        promptTokens.ifPresent(count -> router.density().observe(pool.model(), textBytes, count));
        if (sample != null) {
            sample.compareUsage(promptTokens, cachedTokens);
            sample = null;
        }
    }

    @Override
    public synchronized void responseStored(String id) {
        if (expected.stored() && !closed) {
            router.responses().put(id, claim.worker());
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            claim.release(router.scheduler().nanoTime());
            router.admission().loadFell();
        }
    }
}
