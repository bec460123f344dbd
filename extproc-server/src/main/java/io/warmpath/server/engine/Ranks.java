package io.warmpath.server.engine;

import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.engine.events.EventStream;
import io.warmpath.server.engine.events.KvEventService;
import io.warmpath.settings.InvalidSettingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One server's KV caches, each a worker with an event stream of its own. There is one until its metrics show more. Its
 * monitor serialises all calls.
 */
final class Ranks {
    /** A worker and its events, if they are followed. */
    record Rank(RankLayout layout, Worker worker, @Nullable EventStream events) {}

    private final WorkerConfig server;
    private final Fleet fleet;
    private final KvEventService eventService;
    private boolean draining;

    private volatile List<Rank> current = List.of();

    Ranks(WorkerConfig server, Fleet fleet, KvEventService eventService) {
        this.server = server;
        this.fleet = fleet;
        this.eventService = eventService;
        become(RankLayout.of(server, Engines.DEFAULT, ServerInfo.NONE, Set.of()), true);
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

    /** Returns whether anything changed. At start-up, an address that cannot be bound is the user's mistake, and throws. */
    boolean become(List<RankLayout> layouts, boolean atStart) {
        if (layouts.equals(current.stream().map(Rank::layout).toList())) {
            return false;
        }
        if (layouts.size() == 1
                && current.size() == 1
                && Objects.equals(
                        layouts.get(0).events(), current.get(0).layout().events())) {
            current = List.of(new Rank(
                    layouts.get(0), current.get(0).worker(), current.get(0).events()));
            return false;
        }
        leave();
        List<Rank> ranks = new ArrayList<>();
        for (RankLayout layout : layouts) {
            Worker worker = fleet.add(new WorkerId(Addresses.text(server.address()), layout.pin()), server.role());
            worker.setDraining(draining);
            ranks.add(new Rank(layout, worker, follow(worker, layout.events(), atStart)));
        }
        current = List.copyOf(ranks);
        return true;
    }

    private @Nullable EventStream follow(Worker worker, WorkerConfig.@Nullable Events events, boolean atStart) {
        if (events == null) {
            return null;
        }
        String name = worker.id().toString();
        try {

            return events.engineDials()
                    ? eventService.accept(name, events.endpoint(), events.replay(), worker.blocks())
                    : eventService.subscribe(name, events.endpoint(), events.replay(), worker.blocks());
        } catch (InvalidSettingException | IllegalArgumentException e) {
            if (atStart) {
                fleet.remove(worker);
                throw e;
            }
            LoggerFactory.getLogger(Ranks.class).warn("Worker {} is routed without events: {}", name, e.getMessage());
            return null;
        }
    }
}
