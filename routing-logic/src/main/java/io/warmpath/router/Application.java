package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.Applicant;
import io.warmpath.api.Mode;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.log.FaultLog;
import io.warmpath.settings.ClassProfile;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A request that has its tickets, on its way through admission to a worker. While it waits it holds no text. */
final class Application implements Applicant {
    private static final Logger LOG = LoggerFactory.getLogger(Application.class);

    /** Makes a placement a sample of the self-check, if one is due. */
    interface Sampler {
        Sampler NONE = choice -> null;

        @Nullable
        Sample sample(Choice choice);
    }

    private final RouterParts router;
    private final Intent intent;
    private final Caller caller;
    private final Tickets tickets;

    // Set before it applies, and dropped when it waits.
    private volatile @Nullable Survey survey;
    private volatile Sampler sampler;

    Application(RouterParts router, Intent intent, Caller caller, Tickets tickets, Sampler sampler) {
        this.router = router;
        this.intent = intent;
        this.caller = caller;
        this.tickets = tickets;
        this.sampler = sampler;
    }

    void submit(Roster roster) {
        try {
            if (roster.isEmpty()) {
                // Unsteered, the request could leave its subset.
                boolean refuse = intent.subset() != null
                        || intent.pool().allFailing(router.scheduler().nanoTime());
                refuse(refuse ? Reason.NO_HEALTHY_WORKER : Reason.STALE_VIEW);
            } else {
                apply(new Survey(roster, tickets, router.fleet()));
            }
        } catch (RuntimeException e) {
            failed(e).run();
        }
    }

    private void apply(Survey surveyed) {
        PromptBlocks ticket = surveyed.offer(0).ticket();
        // A request without a body, such as a cancellation, needs no prefill.
        boolean exempt = ticket.shortfall() == Reason.NO_BODY
                || caller.onlyAsks()
                || router.settings().steering().shadow();
        Admission.Scope scope = exempt
                ? null
                : Scopes.of(intent.pool(), router.fleet(), router.settings().admission());
        if (scope == null) {
            book(surveyed, new Grant(surveyed.roster(), worker -> true, "", 0)).run();
        } else if (namesNoClassOf(scope.profile())) {
            refuse(Reason.UNKNOWN_CLASS);
        } else {
            survey = surveyed;
            router.admission().apply(scope, this, request(surveyed, ticket), surveyed.roster());
        }
    }

    private void refuse(Reason why) {
        caller.decision().complete(RoutingDecision.unplaced(why, intent.pool()));
    }

    private Runnable failed(RuntimeException fault) {
        FaultLog.report(LOG, "Placing failed; the request is passed on unsteered", fault);
        return () -> refuse(Reason.INTERNAL_ERROR);
    }

    private boolean namesNoClassOf(ClassProfile profile) {
        QueueHints hints = intent.hints();
        return profile.refusesUnknown()
                && hints.assignedClass() == null
                && hints.policyClass() != null
                && !profile.choices().containsKey(hints.policyClass());
    }

    private Request request(Survey surveyed, PromptBlocks ticket) {
        QueueHints hints = intent.hints();
        // A body that was left unread would pile up in the transport, where nothing counts it.
        boolean unread = ticket.shortfall() == Reason.OVER_BUDGET || ticket.shortfall() == Reason.COMPRESSED;
        return new Request(
                intent.lane(router),
                hints.assignedClass() != null ? hints.assignedClass() : hints.policyClass(),
                hints.tenant(),
                Objects.requireNonNullElse(hints.priority(), 0),
                Objects.requireNonNullElse(hints.strictPriority(), 0L),
                ticket.promptTokens(),
                Math.min(ticket.promptTokens(), router.placer().mostCachedTokens(surveyed)),
                unread ? Long.MAX_VALUE : caller.waitingBytes(),
                caller.arrivalNanos());
    }

    @Override
    public void waits(Duration longest, Runnable withdraw) {
        survey = null;
        sampler = intent.expected().streams() ? router.selfCheck()::timing : Sampler.NONE;
        caller.waits(longest, withdraw);
    }

    @Override
    public Runnable dispatch(Grant grant) {
        try {
            Survey current = grant.waitedNanos() == 0 ? survey : null;
            return book(
                    current != null ? current : new Survey(Roster.of(grant.workers()), tickets, router.fleet()), grant);
        } catch (RuntimeException e) {
            return failed(e);
        }
    }

    private Runnable book(Survey surveyed, Grant grant) {
        Legs legs = Legs.choose(router, intent, tickets, surveyed, grant.isFree(), !caller.onlyAsks());
        return () -> {
            Reservation reservation = caller.onlyAsks()
                    ? null
                    : new Reservation(router, intent, legs, surveyed, sampler.sample(legs.decode()));
            Choice computing = legs.computing();
            PromptBlocks ticket = computing.offer().ticket();
            RoutingDecision made = new RoutingDecision(
                    reasonFor(computing),
                    ticket.isBlank() ? Mode.NONE : computing.offer().mode(),
                    intent.pool().model(),
                    RoutingDecision.baseOf(intent.pool()),
                    ticket.isBlank() ? 0 : ticket.promptTokens(),
                    computing.cachedTokens(),
                    reservation,
                    grant.policyClass(),
                    caller.waited().plusNanos(grant.waitedNanos()),
                    null,
                    legs.standings());
            if (!caller.decision().complete(made) && reservation != null) {
                reservation.close();
            }
        };
    }

    private Reason reasonFor(Choice choice) {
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
                .complete(RoutingDecision.rejected(
                        intent.pool(), rejection, caller.waited().plusNanos(waitedNanos)));
    }
}
