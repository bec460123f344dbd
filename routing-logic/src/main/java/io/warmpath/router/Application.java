package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.Applicant;
import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Worker;
import io.warmpath.settings.ClassProfile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A request that has its tickets, on its way through admission to a worker. While it waits it holds no text. */
final class Application implements Applicant {
    private static final Logger LOG = LoggerFactory.getLogger(Application.class);

    /** A waiter's own objects and its stream's, which also bounds how many can wait. */
    private static final int OVERHEAD_BYTES = 4096;

    /** Makes a placement a sample of the self-check, if one is due. */
    interface Sampler {
        @Nullable
        Sample sample(Placer.Choice choice);
    }

    /** Whoever submitted the request. */
    record Caller(CompletableFuture<Decision> decision, Consumer<Duration> onWait, long arrivalNanos, int bodyBytes) {}

    private final RouterParts router;
    private final Intent intent;
    private final Caller caller;

    // Set before it applies, and dropped when it waits.
    private volatile @Nullable Survey survey;
    private volatile Sampler sampler;

    private volatile Map<Group, Ticket> tickets = Map.of();

    Application(RouterParts router, Intent intent, Caller caller, Sampler sampler) {
        this.router = router;
        this.intent = intent;
        this.caller = caller;
        this.sampler = sampler;
    }

    void submit(List<Offer> offers) {
        Pool pool = intent.pool();
        if (offers.isEmpty()) {
            boolean refuse = pool.allFailing(router.scheduler().nanoTime());
            refuse(refuse ? Reason.NO_HEALTHY_WORKER : Reason.STALE_VIEW);
            return;
        }
        Survey surveyed = new Survey(offers, router.fleet());
        List<Worker> workers = offers.stream().map(Offer::worker).toList();
        Offer first = offers.get(0);
        Reason shortfall = first.ticket().shortfall();
        // A request without a body, such as a cancellation, needs no prefill.
        Admission.Scope scope = shortfall == Reason.NO_BODY
                ? null
                : Scopes.of(
                        pool, first.worker(), router.fleet(), router.settings().admission());
        if (scope == null) {
            book(surveyed, new Grant(workers, worker -> true, "", 0)).run();
        } else if (namesNoClassOf(scope.profile())) {
            refuse(Reason.UNKNOWN_CLASS);
        } else {
            survey = surveyed;
            tickets = ticketsOf(offers);

            router.admission().apply(scope, this, request(surveyed, first.ticket()), workers);
        }
    }

    private void refuse(Reason why) {
        caller.decision().complete(RoutingDecision.unplaced(why, intent.pool().model()));
    }

    private boolean namesNoClassOf(ClassProfile profile) {
        QueueHints hints = intent.hints();
        return profile.refusesUnknown()
                && hints.assignedClass() == null
                && hints.policyClass() != null
                && !profile.choices().containsKey(hints.policyClass());
    }

    private static Map<Group, Ticket> ticketsOf(List<Offer> offers) {
        Map<Group, Ticket> byGroup = new LinkedHashMap<>(2);
        offers.forEach(offer -> byGroup.putIfAbsent(Group.of(offer.worker(), offer.mode()), offer.ticket()));
        return byGroup;
    }

    private Request request(Survey surveyed, Ticket ticket) {
        QueueHints hints = intent.hints();
        // A body that was left unread would pile up in the transport, where nothing counts it.
        boolean unread = ticket.shortfall() == Reason.OVER_BUDGET || ticket.shortfall() == Reason.COMPRESSED;
        long bytes = unread ? Long.MAX_VALUE : caller.bodyBytes() + OVERHEAD_BYTES;
        return new Request(
                intent.lane(router.fleet()),
                hints.assignedClass() != null ? hints.assignedClass() : hints.policyClass(),
                hints.tenant(),
                Objects.requireNonNullElse(hints.priority(), 0),
                Objects.requireNonNullElse(hints.strictPriority(), 0L),
                ticket.promptTokens(),
                Math.min(ticket.promptTokens(), router.placer().mostCachedTokens(surveyed)),
                bytes,
                caller.arrivalNanos());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // withdrawing cannot fail
    public void waits(Duration longest, Runnable withdraw) {
        survey = null;
        sampler = intent.expected().streams() ? router.selfCheck()::timing : choice -> null;
        caller.decision().whenComplete((decision, cancellation) -> {
            if (cancellation != null) {
                withdraw.run();
            }
        });
        caller.onWait().accept(longest);
    }

    @Override
    public Runnable dispatch(Grant grant) {
        try {
            Survey onArrival = survey;
            return book(onArrival != null && grant.waitedNanos() == 0 ? onArrival : resurvey(grant.workers()), grant);
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Placing failed; the request is passed on unsteered", e);
            return () -> refuse(Reason.INTERNAL_ERROR);
        }
    }

    /** A worker of a group that has appeared since cannot be matched, so it counts as holding nothing. */
    private Survey resurvey(List<Worker> workers) {
        Ticket unmatched = tickets.values().iterator().next().withoutKeys();
        List<Offer> offers = new ArrayList<>(workers.size());
        for (Worker worker : workers) {
            Mode mode = worker.mode();
            offers.add(new Offer(worker, mode, tickets.getOrDefault(Group.of(worker, mode), unmatched)));
        }
        return new Survey(offers, router.fleet());
    }

    private Runnable book(Survey surveyed, Grant grant) {
        Placer.Choice choice = router.placer()
                .place(intent.pool(), surveyed, intent.wish(router.settings().affinity()), grant.isFree());
        return () -> {
            Reservation reservation =
                    new Reservation(router, intent.pool(), choice, intent.expected(), sampler.sample(choice));
            Ticket ticket = choice.offer().ticket();
            Decision made = new RoutingDecision(
                    reasonFor(choice),
                    ticket.isBlank() ? Mode.NONE : choice.offer().mode(),
                    intent.pool().model(),
                    ticket.isBlank() ? 0 : ticket.promptTokens(),
                    choice.cachedTokens(),
                    reservation,
                    grant.policyClass(),
                    Duration.ofNanos(grant.waitedNanos()),
                    null);
            if (!caller.decision().complete(made)) {
                reservation.close();
            }
        };
    }

    private Reason reasonFor(Placer.Choice choice) {
        if (choice.offer().worker() == intent.keeper()) {
            return Reason.STORED_RESPONSE;
        }
        Reason byCache = choice.cachedTokens() > 0 ? Reason.PREFIX : Reason.LOAD;
        return Objects.requireNonNullElse(
                choice.offer().ticket().shortfall(), choice.bySession() ? Reason.SESSION : byCache);
    }

    @Override
    public void reject(Rejection rejection, long waitedNanos) {
        caller.decision()
                .complete(RoutingDecision.rejected(intent.pool().model(), rejection, Duration.ofNanos(waitedNanos)));
    }
}
