package io.warmpath.router;

import io.warmpath.api.Placement;
import io.warmpath.fleet.Worker;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The router's {@link Placement}: passes what the caller sees of a response to those who learn from it. */
final class Reservation implements Placement {
    private static final Logger LOG = LoggerFactory.getLogger(Reservation.class);

    private final RouterParts router;
    private final String baseModel;
    private final List<String> fallbacks;
    private final @Nullable String prefillAddress;
    private final Intent.Expectation expected;
    private final Preferences.Wish wish;
    private final int textBytes;

    // Guarded by this.
    private Claim claim;
    private @Nullable Claim prefill;
    private @Nullable Sample sample;

    /** In shadow mode, what each worker held at the decision, until the gateway says which one it chose. */
    private @Nullable Survey shadowed;

    private boolean awaitsFirstToken;
    private boolean closed;

    Reservation(RouterParts router, Intent intent, Legs legs, Survey survey, @Nullable Sample sample) {
        this.router = router;
        this.baseModel = RoutingDecision.baseOf(intent.pool());
        this.fallbacks = legs.decode().fallbacks();
        this.expected = intent.expected();
        this.wish = intent.wish(router.settings().affinity());
        this.textBytes = legs.decode().offer().ticket().textBytes();
        this.claim = Objects.requireNonNull(legs.decode().claim());
        this.prefill = legs.prefill() == null ? null : legs.prefill().claim();
        this.prefillAddress = prefill == null ? null : prefill.worker().id().address();
        this.sample = sample;
        this.shadowed = router.settings().steering().shadow() ? survey : null;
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
    public @Nullable String prefillAddress() {
        return prefillAddress;
    }

    @Override
    public synchronized boolean wantsResponseWatched() {
        return !closed && (expected.stored() || sample != null);
    }

    @Override
    public synchronized void servedBy(String address) {
        PromptBlocks ticket = claim.ticket();
        Worker chosen = claim.worker();
        Worker served = address.equals(address()) ? chosen : router.fleet().nearest(address, rank());
        if (ticket == null) {
            return;
        }
        Survey survey = shadowed;
        if (survey == null && served != chosen) {
            router.watcher().servedElsewhere(baseModel);
        }
        if (served == null) {

            return;
        }
        shadowed = null;
        int cached = survey == null ? 0 : survey.cachedTokensOn(served);
        if (survey != null && !ticket.isBlank()) {
            router.watcher().compared(baseModel, ticket.promptTokens(), cached, survey.cachedTokensOn(chosen));
        }
        if (served != chosen) {
            if (survey == null) {
                blame(chosen);
            }
            claim.release(router.scheduler().nanoTime());
            int toCompute = prefillAddress == null ? ticket.promptTokens() - cached : 0;
            claim = router.placer().move(new Claim.Terms(served, served.mode(), ticket, toCompute, wish));
            sample = null;
        }
    }

    @Override
    public synchronized void responded(int status) {
        if (closed) {
            return;
        }
        if (shadowed != null) {
            close(); // the gateway did not say who answered
        } else if (status >= 200 && status < 300) {
            accepted(router.scheduler().nanoTime());
        } else if (status >= 400) {
            if (isWorkersFault(status)) {
                // A sidecar passes on either leg's error.
                Stream.of(claim, prefill).filter(Objects::nonNull).forEach(leg -> blame(leg.worker()));
            }
            close();
        }
    }

    private void accepted(long nowNanos) {
        claim.worker().errors().succeeded();
        claim.accepted(nowNanos);
        awaitsFirstToken = expected.streams() && prefillAddress == null;
        Claim first = prefill;
        if (first == null) {
            return;
        }
        first.worker().errors().succeeded();
        first.accepted(nowNanos);
        if (first.worker().profile().engine().prefillEndsBeforeDecode()) {
            if (expected.streams()) {
                first.firstToken(nowNanos);
            }
            releasePrefill();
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
        releasePrefill();
        if (awaitsFirstToken && !closed) {
            awaitsFirstToken = false;
            claim.firstToken(router.scheduler().nanoTime());
            router.admission().loadFell();
        }
    }

    private void releasePrefill() {
        if (prefill != null) {
            prefill.release(router.scheduler().nanoTime());
            prefill = null;
        }
    }

    @Override
    public synchronized void usage(OptionalInt promptTokens, OptionalInt cachedTokens) {
        if (closed) {
            return;
        }
        promptTokens.ifPresent(count -> router.density().observe(baseModel, textBytes, count));
        if (sample != null) {
            sample.compareUsage(promptTokens, cachedTokens);
            sample = null;
        }
    }

    @Override
    public synchronized void responseStored(String id) {
        if (expected.stored() && !closed) {
            router.responses().put(id, claim.worker());
            router.watcher()
                    .share(new ReplicaEvent.ResponseStored(id, claim.worker().id()));
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            shadowed = null;
            releasePrefill();
            claim.release(router.scheduler().nanoTime());
            router.admission().loadFell();
        }
    }
}
