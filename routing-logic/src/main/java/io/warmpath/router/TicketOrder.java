package io.warmpath.router;

import io.warmpath.api.Reason;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.ParsedRequest;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Gets one request a ticket for each group of its workers, from wherever that group's tokens come. */
final class TicketOrder {
    private final RouterParts router;
    private final ParsedRequest request;
    private final ByteBuffer body;
    private final ModelWorkers pool;
    private final List<Roster> rosters;
    private final Map<TokenSource, CompletableFuture<int[]>> workerTokens = new HashMap<>();

    TicketOrder(RouterParts router, ParsedRequest request, ByteBuffer body, ModelWorkers pool, List<Roster> rosters) {
        this.router = router;
        this.request = request;
        this.body = body;
        this.pool = pool;
        this.rosters = rosters;
    }

    /** Asks the least busy worker of each source that we cannot tokenize for. Done when all have answered or failed. */
    CompletableFuture<?> askWorkersForTokens() {
        for (Roster roster : rosters) {
            for (Group group : roster.groups()) {
                if (group.tokens() instanceof TokenSource.Remote) {
                    workerTokens.computeIfAbsent(group.tokens(), source -> askLeastBusy(roster.membersOf(group)));
                }
            }
        }
        return CompletableFuture.allOf(workerTokens.values().toArray(CompletableFuture[]::new));
    }

    private CompletableFuture<int[]> askLeastBusy(Stream<Worker> workers) {
        Worker idlest = workers.min(
                        Comparator.comparingInt(worker -> worker.load().activeRequests()))
                .orElseThrow();
        return router.workerTokenizer().tokenize(idlest.id(), request.format(), body);
    }

    void abandon() {
        workerTokens.values().forEach(call -> call.cancel(true));
    }

    Tickets make(BooleanSupplier outOfTime) {
        Ticketing ticketing = new Ticketing(router.fleet().keys(), request, body.remaining(), pool);
        Map<Group, PromptBlocks> tickets = new LinkedHashMap<>(2);
        for (Roster roster : rosters) {
            for (Group group : roster.groups()) {
                tickets.computeIfAbsent(group, unused -> ticket(ticketing, group, outOfTime));
            }
        }
        request.release();
        return Tickets.of(tickets);
    }

    private PromptBlocks ticket(Ticketing ticketing, Group group, BooleanSupplier outOfTime) {
        if (group.tokens() instanceof TokenSource.Local local) {
            return ticketing.ofLocalTokens(
                    group, local.encoder(), router.scheduler().now(), outOfTime);
        }
        CompletableFuture<int[]> answer = workerTokens.get(group.tokens());
        if (answer == null) {
            return ticketing.ofText(group, router.density().bytesPerToken(pool.baseModel()));
        }
        return answer.isCompletedExceptionally()
                ? PromptBlocks.blank(Reason.WORKER_TOKENIZER_ERROR, body.remaining())
                : ticketing.ofWorkerTokens(group, answer.join());
    }
}
