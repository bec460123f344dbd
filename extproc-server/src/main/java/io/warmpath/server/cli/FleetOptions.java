package io.warmpath.server.cli;

import io.warmpath.server.config.Overrides;
import io.warmpath.server.config.ServerConfig;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say which workers there are and how to learn about their caches. */
final class FleetOptions extends WorkerSource {
    @Option(
            names = "--tokenizer",
            paramLabel = "NAME|DIR",
            description = "Every model's tokenizer: a Hugging Face name, a folder, or 'worker' to ask the engines."
                    + " Default: the one that each worker names.")
    private @Nullable String tokenizer;

    @Option(
            names = "--kv-events-port",
            paramLabel = "PORT",
            description = "Where each worker publishes KV events; 0 for none. Default: what it says, or 5557.")
    private @Nullable Integer eventPort;

    @Option(
            names = "--kv-replay-port",
            paramLabel = "PORT",
            description = "Where each worker replays missed events. Default: what it says, or none.")
    private @Nullable Integer replayPort;

    @Override
    ServerConfig read() {
        return read(Overrides.Serving.NONE);
    }

    ServerConfig read(Overrides.Serving serving) {
        return read(tokenizer, eventPort, replayPort, serving);
    }
}
