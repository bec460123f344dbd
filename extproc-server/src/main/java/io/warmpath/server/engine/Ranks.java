package io.warmpath.server.engine;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.engine.events.EventStream;
import io.warmpath.server.engine.events.KvEventService;
import io.warmpath.settings.InvalidSettingException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One server's KV caches, each a worker with an event stream of its own. There is one until its metrics show more. Its
 * monitor serialises all calls.
 */
final class Ranks {
    /** A worker and its events, if they are followed. */
    record Rank(int number, Worker worker, @Nullable EventStream events) {}

    private final WorkerConfig server;
    private final Fleet fleet;
    private final KvEventService eventService;
    private boolean draining;

    private volatile List<Rank> current = List.of();

    Ranks(WorkerConfig server, Fleet fleet, KvEventService eventService) {
        this.server = server;
        this.fleet = fleet;
        this.eventService = eventService;
        become(List.of());
    }

    /** May be called from any thread. */
    List<Rank> current() {
        return current;
    }

    void setDraining(boolean draining) {
        this.draining = draining;
        current.forEach(rank -> rank.worker().setDraining(draining));
    }

    /** Takes all its workers out of the fleet. */
    void leave() {
        List<Rank> leaving = current;
        current = List.of();
        for (Rank rank : leaving) {
            if (rank.events() != null) {
                rank.events().close();
            }
            fleet.remove(rank.worker());
        }
    }

    /** A server with one cache is taken as configured, whatever number it gives that cache. */
    void become(Collection<Integer> reported) {
        boolean several = reported.size() > 1;
        List<Integer> numbers = several ? List.copyOf(reported) : List.of(0);
        if (numbers.equals(current.stream().map(Rank::number).toList())) {
            return;
        }
        leave();
        List<Rank> ranks = new ArrayList<>();
        for (int number : numbers) {
            WorkerId id = new WorkerId(
                    Addresses.text(server.address()), several ? OptionalInt.of(number) : OptionalInt.empty());
            Worker worker = fleet.add(id, server.role());
            worker.setDraining(draining);
            ranks.add(new Rank(number, worker, follow(worker, number, several)));
        }
        current = List.copyOf(ranks);
    }

    private @Nullable EventStream follow(Worker worker, int rank, boolean foundWhileRunning) {
        WorkerConfig.Events first = server.events();
        if (first == null) {
            return null;
        }
        String name = worker.id().toString();
        try {
            WorkerConfig.Events events = first.ofRank(rank);
            return events.engineDials()
                    ? eventService.accept(name, events.endpoint(), events.replay(), worker.blocks())
                    : eventService.subscribe(name, events.endpoint(), events.replay(), worker.blocks());
        } catch (InvalidSettingException | IllegalArgumentException e) {
            if (!foundWhileRunning) {
                fleet.remove(worker);
                throw e;
            }
            LoggerFactory.getLogger(Ranks.class).warn("Worker {} is routed without events: {}", name, e.getMessage());
            return null;
        }
    }
}
