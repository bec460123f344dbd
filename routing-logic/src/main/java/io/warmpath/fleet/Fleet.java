package io.warmpath.fleet;

import io.warmpath.index.BlockKeys;
import io.warmpath.index.EventIndex;
import io.warmpath.prompt.Engine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** All workers, and which models they serve. Thread-safe: changes publish a new view, and reads take no lock. */
public final class Fleet {
    private record View(Pool everyone, Map<String, Pool> byModel) {}

    private final BlockKeys keys;
    private final EventIndex events;
    private final LongSupplier nanoClock;
    private final Map<String, Pace> paceByModel = new HashMap<>();
    private volatile View view = viewOf(List.of());

    public Fleet(RandomGenerator random, LongSupplier nanoClock) {
        this.keys = new BlockKeys(random);
        this.events = new EventIndex(keys, nanoClock);
        this.nanoClock = nanoClock;
    }

    public BlockKeys keys() {
        return keys;
    }

    public EventIndex events() {
        return events;
    }

    /** Adds a worker, which gets no requests until it is described and reported healthy. */
    public synchronized Worker add(WorkerId id) {
        List<Worker> workers = new ArrayList<>(workers());
        Worker worker = new Worker(id, workers.size(), events.addWorker(workers.size()));
        workers.add(worker);
        view = viewOf(workers);
        return worker;
    }

    /** Records what the worker is, given the model list that it sent at {@code listedAtNanos}. */
    public synchronized void describe(Worker worker, WorkerProfile profile, long listedAtNanos) {
        WorkerProfile before = worker.profile();
        worker.describe(profile, listedAtNanos);
        if (!before.models().equals(profile.models()) || !before.adapters().equals(profile.adapters())) {
            view = viewOf(workers());
            if (!profile.models().isEmpty()) {
                worker.load()
                        .pace()
                        .leanOn(paceByModel.computeIfAbsent(profile.models().get(0), model -> Pace.ofModel()));
            }
            paceByModel.keySet().retainAll(view.byModel().keySet());
        }
    }

    /** In the order of their slots. */
    public List<Worker> workers() {
        return view.everyone().workers();
    }

    /** The pool for a request that names no model, or whose model could not be read. */
    public Pool everyone() {
        return view.everyone();
    }

    /** The pool for a requested model, or null if no worker is known to serve it. */
    public @Nullable Pool poolFor(@Nullable String model) {
        View current = view;
        if (model == null || model.isEmpty()) {
            return current.everyone();
        }
        Pool listed = current.byModel().get(model);
        return listed != null ? listed : unlistedOnSglang(current, model);
    }

    /** SGLang answers to {@code base:adapter}, and to any other name as if it were its own. */
    private static @Nullable Pool unlistedOnSglang(View view, String model) {
        int colon = model.indexOf(':');
        Pool base = colon < 0 ? null : view.byModel().get(model.substring(0, colon));
        if (base != null && runsSglang(base)) {
            String adapter = model.substring(colon + 1).strip();
            return view.byModel().getOrDefault(adapter, new Pool(base.model(), adapter, base.workers()));
        }
        List<Pool> bases = view.byModel().values().stream()
                .filter(pool -> pool.adapter() == null)
                .limit(2)
                .toList();
        return bases.size() == 1 && runsSglang(bases.get(0)) ? bases.get(0) : null;
    }

    private static boolean runsSglang(Pool pool) {
        return pool.workers().stream().allMatch(worker -> worker.profile().engine() == Engine.SGLANG);
    }

    /** Whether the model lists are recent and whole enough to say that a model is not served. */
    public boolean knowsEveryModel() {
        long now = nanoClock.getAsLong();
        List<Worker> workers = workers();
        return !workers.isEmpty() && workers.stream().allMatch(worker -> worker.modelsAreKnown(now));
    }

    private static View viewOf(List<Worker> workers) {
        Map<String, Pool> byModel = new HashMap<>();
        for (Worker worker : workers) {
            for (String model : worker.profile().models()) {
                join(byModel, model, null, worker);
            }
            for (String adapter : worker.profile().adapters()) {
                join(byModel, adapter, adapter, worker);
            }
        }
        return new View(new Pool("", null, List.copyOf(workers)), byModel);
    }

    private static void join(Map<String, Pool> byModel, String model, @Nullable String adapter, Worker worker) {
        byModel.computeIfAbsent(model, name -> new Pool(name, adapter, new ArrayList<>()))
                .workers()
                .add(worker);
    }
}
