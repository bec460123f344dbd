package io.warmpath.server.cli;

import io.warmpath.server.WarmpathServer;
import io.warmpath.server.config.Overrides;
import io.warmpath.settings.PolicyName;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Runs the ext_proc service until it is told to stop.")
final class ServeCommand implements Callable<Integer> {
    @Mixin
    private FleetOptions fleet = new FleetOptions();

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "Where to listen. Default: 127.0.0.1.")
    private @Nullable InetAddress bind;

    @Option(
            names = "--policy",
            paramLabel = "NAME",
            description =
                    "How to choose a worker, for every model: warmpath (the default),"
                            + " cache-aware, prefix-hash, kv-cost, lmetric, least-request, round-robin, or one from --policy-jar.")
    private @Nullable String policy;

    @Option(names = "--no-self-check", description = "Never compare our predictions with the engines' accounts.")
    private boolean noSelfCheck;

    @Option(
            names = "--decision-headers",
            description = "Explain each decision in x-warmpath-* response headers. They reveal workers' addresses and"
                    + " other clients' cache hits.")
    private boolean decisionHeaders;

    @Option(
            names = "--shadow",
            description = "Steer nothing, and report the gateway's cache hits beside those we would get.")
    private boolean shadow;

    @Option(
            names = "--record",
            paramLabel = "FILE",
            description = "Write the traffic's shape, without any text, as a trace for replay.")
    private @Nullable Path recording;

    @Mixin
    private AdmissionFlags admission = new AdmissionFlags();

    @Override
    public Integer call() throws IOException, InterruptedException {
        OutOfMemoryExit.install();
        PolicyName named = policy == null ? null : PolicyJars.policy(policy);
        WarmpathServer server = WarmpathServer.start(() -> fleet.read(new Overrides.Serving(
                bind,
                named,
                noSelfCheck,
                decisionHeaders,
                shadow,
                admission.admitSessions,
                admission.firstTokenGoal(),
                recording)));
        Thread stop = new Thread(() -> {
            LoggerFactory.getLogger(ServeCommand.class).info("Draining");
            server.close();
            // A requested stop is a success, where the JVM would report the signal.
            Runtime.getRuntime().halt(0);
        });
        Runtime.getRuntime().addShutdownHook(stop);
        Thread.currentThread().join();
        return 0;
    }
}
