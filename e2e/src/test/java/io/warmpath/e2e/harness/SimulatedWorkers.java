package io.warmpath.e2e.harness;

import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.simulation.worker.WorkerOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Workers of one model and template that keep a real prefix cache, publish its events, and by default take no time. */
public final class SimulatedWorkers implements AutoCloseable {
    private final WorkerOptions options;
    private final List<SimulatedWorker> workers = new ArrayList<>();

    /** A null template means the tokenizer's own. */
    public SimulatedWorkers(String model, int count, Path template) throws IOException {
        this(model, count, template, EngineSpec.DEFAULT.withTiming(Timing.INSTANT));
    }

    public SimulatedWorkers(String model, int count, Path template, EngineSpec engine) throws IOException {
        options = WorkerOptions.of(model, PromptEncoder.load(Workers.tokenizer(), template))
                .withRoot(Workers.tokenizer().toString())
                .withEngine(engine);
        while (workers.size() < count) {
            workers.add(SimulatedWorker.start(options.withPorts(
                    Loopback.free(), Loopback.free().getPort(), Loopback.free().getPort())));
        }
    }

    public String model() {
        return options.model();
    }

    public List<SimulatedWorker> all() {
        return List.copyOf(workers);
    }

    /** Starts one that was closed, on the same ports and with an empty cache. */
    public void restart(int position) throws IOException {
        SimulatedWorker old = workers.get(position);
        workers.set(
                position, SimulatedWorker.start(options.withPorts(old.address(), old.eventPort(), old.replayPort())));
    }

    public List<String> names() {
        return workers.stream().map(SimulatedWorker::name).toList();
    }

    /** Their items in the {@code workers} list, each with these further keys. */
    public String entries(String moreKeys) {
        return workers.stream()
                .map(worker -> "- {address: '%s', kv_events: %d, kv_replay: %d, %s}\n"
                        .formatted(worker.name(), worker.eventPort(), worker.replayPort(), moreKeys))
                .collect(Collectors.joining());
    }

    public String entriesWithoutEvents() {
        return names().stream()
                .map(name -> "- {address: '" + name + "', kv_events: none}\n")
                .collect(Collectors.joining());
    }

    @Override
    public void close() {
        workers.forEach(SimulatedWorker::close);
    }
}
