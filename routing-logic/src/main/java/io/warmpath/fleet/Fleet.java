package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.index.BlockHasher;
import io.warmpath.index.MemoryBudget;
import io.warmpath.index.events.KvEventIndex;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All workers, and which models they serve. Thread-safe: changes publish a new view, and reads take no lock. */
public final class Fleet {
    private record View(
            List<Worker> workers,
            ModelWorkers anyModel,
            Map<String, ModelWorkers> byModel,
            Map<String, List<Worker>> byAddress,
            boolean uniform) {}

    private final BlockHasher hasher;
    private final KvEventIndex events;
    private final LongSupplier nanoClock;

    @GuardedBy("this")
    private final Map<String, Baseline> baselines = new HashMap<>();

    @GuardedBy("this")
    private final Slots slots = new Slots();

    private volatile View view = viewOf(List.of());
    private volatile int slotCount;
    private volatile boolean discovered;

    public Fleet(RandomGenerator random, LongSupplier nanoClock, MemoryBudget memory) {
        this.hasher = new BlockHasher(random);
        this.events = new KvEventIndex(hasher, nanoClock, memory);
        this.nanoClock = nanoClock;
    }

    public BlockHasher hasher() {
        return hasher;
    }

    public KvEventIndex events() {
        return events;
    }

    /** Adds a worker, which gets no requests until it is described and reported healthy. */
    public Worker add(WorkerId id) {
        return add(id, Role.DECODE);
    }

    public synchronized Worker add(WorkerId id, Role role) {
        if (find(id) != null) {
            throw new IllegalArgumentException("worker " + id + " is in the fleet already");
        }
        int slot = slots.take(nanoClock.getAsLong());
        slotCount = Math.max(slotCount, slot + 1);
        Worker worker = new Worker(id, role, slot, events.addWorker(slot));
        view = viewOf(Stream.concat(workers().stream(), Stream.of(worker)).toList());
        return worker;
    }

    /** Its events must have stopped. Its open requests end as usual. */
    public synchronized void remove(Worker worker) {
        worker.setDraining(true);
        worker.blocks().close();
        publish(workers().stream().filter(other -> other != worker).toList());
        // Its slot remembers its load, which must not lead on to its model's workers.
        worker.load().workingSet().fadeWith(new Baseline());
        slots.vacate(worker, nanoClock.getAsLong());
    }

    /** From now on, having no worker is a fact and not a lack of news. */
    public void discovered() {
        discovered = true;
    }

    /** More than any worker's slot. */
    public int slots() {
        return slotCount;
    }

    public @Nullable Worker find(WorkerId id) {
        Worker nearest = nearest(id.address(), id.rank());
        return nearest != null && nearest.id().equals(id) ? nearest : null;
    }

    /** That rank of the server, or else its first. */
    public @Nullable Worker nearest(String address, OptionalInt rank) {
        List<Worker> ranks = view.byAddress().getOrDefault(address, List.of());
        for (Worker worker : ranks) {
            if (worker.id().rank().equals(rank)) {
                return worker;
            }
        }
        return ranks.isEmpty() ? null : ranks.get(0);
    }

    /** The names of all models and adapters that a request can ask for. */
    public Set<String> models() {
        return view.byModel().keySet();
    }

    /** Records what the worker is, given the model list that it sent at {@code listedAtNanos}. */
    public synchronized void describe(Worker worker, WorkerProfile profile, long listedAtNanos) {
        WorkerProfile before = worker.profile();
        worker.describe(profile, listedAtNanos);
        if (!before.models().equals(profile.models())
                || !before.adapters().equals(profile.adapters())
                || before.contextTokens() != profile.contextTokens()) {
            if (!profile.models().isEmpty()) {
                Baseline model = baselines.computeIfAbsent(profile.models().get(0), name -> new Baseline());
                worker.load().prefillSpeed().useAsPrior(model.prefillSpeed);
                worker.load().workingSet().fadeWith(model);
                worker.outlierDetector().compareWith(model);
            }
            publish(workers());
        }
    }

    @GuardedBy("this")
    private void publish(List<Worker> workers) {
        view = viewOf(workers);
        baselines.keySet().retainAll(view.byModel().keySet());
        baselines.forEach((model, baseline) -> baseline.workers =
                Objects.requireNonNull(view.byModel().get(model)).workers());
    }

    /** Of both roles, in the order in which they joined. */
    public List<Worker> workers() {
        return view.workers();
    }

    /** The workers for a request that names no model, or whose model could not be read. */
    public ModelWorkers anyModel() {
        return view.anyModel();
    }

    /** The workers for a requested model, or null if no worker is known to serve it. */
    public @Nullable ModelWorkers workersFor(@Nullable String model) {
        View current = view;
        if (model == null || model.isEmpty()) {
            return current.anyModel();
        }
        ModelWorkers listed = current.byModel().get(model);
        return listed != null ? listed : unlisted(current, model);
    }

    /**
     * The workers that might serve a name which none lists: those whose lists we lack, or else those that load LoRA adapters.
     * Null if it is certain that none does.
     */
    public @Nullable ModelWorkers workersForUnlisted() {
        long now = nanoClock.getAsLong();
        List<Worker> all = anyModel().workers();
        List<Predicate<Worker>> likeliestFirst = List.of(
                Fleet::isUndescribed,
                worker -> !worker.modelsAreKnown(now),
                worker -> worker.profile().loadsAdapters());
        List<Worker> failing = new ArrayList<>();
        for (Predicate<Worker> might : likeliestFirst) {
            ModelWorkers those =
                    ModelWorkers.of("", null, all.stream().filter(might).toList());
            if (!those.workers().isEmpty() && !those.allFailing(now)) {
                return those;
            }
            failing.addAll(those.workers());
        }
        return failing.isEmpty() ? null : ModelWorkers.of("", null, failing);
    }

    private static boolean isUndescribed(Worker worker) {
        return worker.profile().models().isEmpty();
    }

    /** Whether every worker is known to serve all the same models, so that a request's model need not be read. */
    public boolean isUniform() {
        return view.uniform();
    }

    /** Some engines answer to {@code base:adapter}, and to any other name as if it were their own. */
    private @Nullable ModelWorkers unlisted(View view, String model) {
        int colon = model.indexOf(':');
        ModelWorkers base = colon < 0 ? null : view.byModel().get(model.substring(0, colon));
        if (base != null && acceptsUnlistedModels(base)) {
            String adapter = model.substring(colon + 1).strip();
            return view.byModel().getOrDefault(adapter, base.withAdapter(adapter));
        }
        List<ModelWorkers> bases = view.byModel().values().stream()
                .filter(served -> served.adapter() == null)
                .limit(2)
                .toList();
        // The name may belong to a worker that has not said what it serves.
        boolean allDescribed = view.anyModel().workers().stream()
                .noneMatch(worker -> isUndescribed(worker)
                        && !worker.health(nanoClock.getAsLong()).isDown());
        return allDescribed && bases.size() == 1 && acceptsUnlistedModels(bases.get(0)) ? bases.get(0) : null;
    }

    private static boolean acceptsUnlistedModels(ModelWorkers served) {
        return served.workers().stream()
                .allMatch(worker -> worker.profile().engine().has(EngineAdapter.Trait.ACCEPTS_UNLISTED_MODELS));
    }

    /** Whether the model lists are recent and whole enough to say that a model is not served. */
    public boolean knowsEveryModel() {
        long now = nanoClock.getAsLong();
        List<Worker> workers = anyModel().workers();
        return (discovered || !workers.isEmpty()) && workers.stream().allMatch(worker -> worker.modelsAreKnown(now));
    }

    private static View viewOf(List<Worker> workers) {
        Map<String, List<Worker>> servers = new HashMap<>();
        Map<String, List<Worker>> byAddress = new HashMap<>();
        Set<String> adapters = new HashSet<>();
        for (Worker worker : workers) {
            WorkerProfile profile = worker.profile();
            byAddress
                    .computeIfAbsent(worker.id().address(), address -> new ArrayList<>(1))
                    .add(worker);
            adapters.addAll(profile.adapters());
            for (Collection<String> names : List.of(profile.models(), profile.adapters())) {
                names.forEach(name -> servers.computeIfAbsent(name, unused -> new ArrayList<>())
                        .add(worker));
            }
        }
        Map<String, ModelWorkers> byModel = new HashMap<>();
        servers.forEach((name, members) ->
                byModel.put(name, ModelWorkers.of(name, adapters.contains(name) ? name : null, members)));
        byModel.values().removeIf(served -> served.workers().isEmpty());
        ModelWorkers anyModel = ModelWorkers.of("", null, workers);
        boolean uniform = byModel.values().stream()
                .allMatch(
                        served -> served.workers().size() == anyModel.workers().size());
        return new View(workers, anyModel, byModel, byAddress, uniform);
    }
}
