package io.warmpath.server.cli;

import io.warmpath.server.config.ConfigReader;
import io.warmpath.server.config.Overrides;
import io.warmpath.server.config.ServerConfig;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say which workers there are. */
class WorkerSource {
    @Mixin
    @SuppressWarnings("UnusedVariable") // picocli calls it
    private PolicyJars policyJars = new PolicyJars();

    @Option(names = "--config", paramLabel = "FILE", description = "YAML configuration. Flags override it.")
    private @Nullable Path config;

    @Option(names = "--workers", paramLabel = "HOST:PORT", split = ",", description = "The engines' HTTP addresses.")
    private @Nullable List<String> workers;

    @Option(
            names = "--policy-classes",
            paramLabel = "FILE",
            description = "Queues for overload, in Dynamo's format. Default: none.")
    private @Nullable Path policyClasses;

    ServerConfig read() {
        return read(null, null, null, Overrides.Serving.NONE);
    }

    final ServerConfig read(
            @Nullable String tokenizer,
            @Nullable Integer eventPort,
            @Nullable Integer replayPort,
            Overrides.Serving serving) {
        return ConfigReader.read(
                config, new Overrides(workers, tokenizer, eventPort, replayPort, policyClasses, serving));
    }

    /** The policy file, if it is all that was given. */
    final @Nullable Path lonePolicyClasses() {
        return config == null && workers == null ? policyClasses : null;
    }

    final boolean listsWorkers() {
        return workers != null;
    }

    final boolean isGiven() {
        return namesWorkers() || policyClasses != null;
    }

    final boolean namesWorkers() {
        return config != null || workers != null;
    }

    /** As if this file had been given, or else these workers. */
    final ServerConfig readOr(@Nullable Path otherConfig, List<String> otherWorkers) {
        if (namesWorkers()) {
            return read();
        }
        return ConfigReader.read(
                otherConfig,
                new Overrides(
                        otherConfig == null ? otherWorkers : null,
                        null,
                        null,
                        null,
                        policyClasses,
                        Overrides.Serving.NONE));
    }
}
