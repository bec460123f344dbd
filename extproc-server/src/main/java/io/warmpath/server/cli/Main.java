package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.gateway.CannotAttachException;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import java.io.IOException;
import java.io.PrintWriter;
import java.security.Security;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The jar's entry point. It exits with 2 for a mistake in what it was told, and with 1 for any other failure. */
@Command(
        name = "warmpath",
        description = "Sends each LLM request to the worker that will answer it soonest.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100,
        subcommands = {
            ServeCommand.class,
            AttachCommand.class,
            EnvoyConfigCommand.class,
            TokenizeCommand.class,
            CheckCommand.class,
            ExplainCommand.class,
            BenchCommand.class,
            DemoCommand.class,
            ReplayCommand.class,
            CommandLine.HelpCommand.class,
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        // Netty would record a stack trace for one buffer in 128.
        System.getProperties().putIfAbsent("io.grpc.netty.shaded.io.netty.leakDetection.level", "disabled");
        if (Runtime.getRuntime().availableProcessors() <= 2) {
            // With a common pool of one, the JDK's HTTP client starts a thread for every response.
            System.getProperties().putIfAbsent("java.util.concurrent.ForkJoinPool.common.parallelism", "2");
        }
        // By default the JDK keeps a password in HTTPS_PROXY from the proxy.
        System.setProperty("jdk.http.auth.tunneling.disabledSchemes", "");
        // The JDK would keep an answer for 30 s, and discovery by DNS would lag behind Envoy's.
        Security.setProperty("networkaddress.cache.ttl", "1");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
        // A user's file is printed back as it was read, whatever the locale.
        System.exit(
                commandLine().setOut(new PrintWriter(System.out, true, UTF_8)).execute(arguments));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(PolicyName.class, Main::policy)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof InvalidSettingException
                            || failure instanceof CannotAttachException
                            || failure instanceof IOException)) {
                        throw failure;
                    }
                    command.getErr().println("warmpath: " + failure.getMessage());
                    return failure instanceof IOException ? 1 : 2;
                });
    }

    private static PolicyName policy(String label) {
        try {
            return PolicyName.parse(label);
        } catch (InvalidSettingException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"warmpath " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
