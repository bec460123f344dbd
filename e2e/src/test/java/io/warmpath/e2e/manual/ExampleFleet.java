package io.warmpath.e2e.manual;

import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.simulation.worker.WorkerOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A program that serves as the workers that the manual names, for as long as a script runs. */
final class ExampleFleet {
    static final String MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

    private static final Map<String, List<String>> HOSTS_BY_MODEL = Map.of(
            MODEL, List.of("10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.4"), "coder", List.of("10.0.0.5", "10.0.0.6"));
    private static final int HTTP_PORT = 8000;
    private static final int EVENT_PORT = 5557;
    private static final int REPLAY_PORT = 5558;

    private ExampleFleet() {}

    /** Takes the tokenizer's folder and the script, and exits with the script's status. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        PromptEncoder encoder = PromptEncoder.load(Path.of(arguments[0]), null);
        for (Map.Entry<String, List<String>> model : HOSTS_BY_MODEL.entrySet()) {
            WorkerOptions options = WorkerOptions.of(model.getKey(), encoder)
                    .withRoot(MODEL)
                    .withEngine(EngineSpec.DEFAULT.withTiming(Timing.INSTANT));
            for (String host : model.getValue()) {
                InetSocketAddress address = new InetSocketAddress(InetAddress.getAllByName(host)[0], HTTP_PORT);
                SimulatedWorker.start(options.withPorts(address, EVENT_PORT, REPLAY_PORT));
            }
        }
        Process script = new ProcessBuilder("bash", "-euo", "pipefail", arguments[1])
                .inheritIO()
                .start();
        System.exit(script.waitFor());
    }
}
