package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.ParsedRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Sorts one request's eligible workers into groups, and gives each group its ticket. */
final class Offers {
    private record Member(Worker worker, Mode mode, Group group) {}

    private final RouterParts router;
    private final ParsedRequest request;
    private final ByteBuffer body;
    private final Pool pool;
    private final List<Member> members;
    private final Map<TokenSource, CompletableFuture<int[]>> workerTokens = new HashMap<>();

    Offers(RouterParts router, ParsedRequest request, ByteBuffer body, Pool pool, List<Worker> workers) {
        this.router = router;
        this.request = request;
        this.body = body;
        this.pool = pool;
        this.members = new ArrayList<>(workers.size());
        for (Worker worker : workers) {
            Mode mode = worker.mode();
            members.add(new Member(worker, mode, Group.of(worker, mode)));
        }
    }

    /** Asks the least busy worker of each source that we cannot tokenize for. Done when all have answered or failed. */
    CompletableFuture<?> askWorkersForTokens() {
        members.stream()
                .filter(member -> member.group().tokens() instanceof TokenSource.Remote)
                .map(member -> Map.entry(member, member.worker().load().activeRequests()))
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .forEach(member -> workerTokens.computeIfAbsent(
                        member.group().tokens(),
                        source -> router.workerTokenizer()
                                .tokenize(member.worker().id(), request.api(), body)));
        return CompletableFuture.allOf(workerTokens.values().toArray(CompletableFuture[]::new));
    }

    void abandon() {
        workerTokens.values().forEach(call -> call.cancel(true));
    }

    List<Offer> make(BooleanSupplier outOfTime) {
        Ticketing ticketing = new Ticketing(router.fleet().keys(), request, body.remaining(), pool);
        Map<Group, Ticket> tickets = new HashMap<>();
        List<Offer> offers = new ArrayList<>(members.size());
        for (Member member : members) {
            Ticket ticket = tickets.computeIfAbsent(member.group(), group -> ticket(ticketing, group, outOfTime));
            offers.add(new Offer(member.worker(), member.mode(), ticket));
        }
        return offers;
    }

    private Ticket ticket(Ticketing ticketing, Group group, BooleanSupplier outOfTime) {
        if (group.tokens() instanceof TokenSource.Local local) {
            return ticketing.ofLocalTokens(
                    group, local.encoder(), router.scheduler().now(), outOfTime);
        }
        CompletableFuture<int[]> answer = workerTokens.get(group.tokens());
        if (answer == null) {
            return ticketing.ofText(group, router.density().bytesPerToken(pool.model()));
        }
        return answer.isCompletedExceptionally()
                ? Ticket.blank(Reason.WORKER_TOKENIZER_ERROR, body.remaining())
                : ticketing.ofWorkerTokens(group, answer.join());
    }
}
