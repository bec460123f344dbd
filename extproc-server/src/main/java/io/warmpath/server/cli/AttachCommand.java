package io.warmpath.server.cli;

import static java.util.stream.Collectors.joining;

import io.warmpath.gateway.Attachment;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Adds Warmpath to a gateway that exists. It prints, and changes neither a file nor a cluster. */
@Command(
        name = "attach",
        description =
                "Prints your Envoy's bootstrap with Warmpath in it, or the resources that add it to a route of Istio or Envoy Gateway.",
        sortOptions = false)
final class AttachCommand extends Subcommand {
    @Mixin
    private AttachToFile file = new AttachToFile();

    @Mixin
    private AttachToRoute route = new AttachToRoute();

    @Option(
            names = "--remove",
            description = "Undo it: print the file without Warmpath, or the resources for 'kubectl delete'.")
    private boolean remove;

    @Option(
            names = "--pool",
            paramLabel = "NAME",
            description = "Warmpath's pool for these workers. Default: its default or only pool.")
    private @Nullable String pool;

    @Mixin
    private WorkerSource source = new WorkerSource();

    @Mixin
    private FilterFlags filter = new FilterFlags();

    @Override
    public Integer call() throws IOException {
        if (file.isGiven() == route.isGiven()) {
            throw new InvalidSettingException(
                    "give either --envoy FILE --cluster NAME, or --route NAMESPACE/NAME, each with its own flags");
        }
        Attachment result;
        if (file.isGiven()) {
            result = remove ? file.bootstrap().remove() : file.attach(source, pool, filter);
        } else {
            result = remove ? route.remove() : route.attach(source, pool, filter);
        }
        result.changes().forEach(change -> err().println("change: " + change));
        result.warnings().forEach(warning -> err().println("warning: " + warning));
        if (result.changes().isEmpty()) {
            err().println(
                            remove
                                    ? "Nothing to change: attach has added nothing here."
                                    : "Nothing to change: Warmpath is attached already.");
        }
        out().append(result.text()).flush();
        return 0;
    }

    static PoolConfig choosePool(ServerConfig config, @Nullable String name) {
        List<PoolConfig> pools = config.pools();
        return pools.stream()
                .filter(each -> name == null
                        ? pools.size() == 1 || each.name().equals(PoolConfig.DEFAULT)
                        : each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new InvalidSettingException("--pool: expected one of "
                        + pools.stream().map(PoolConfig::name).collect(joining(", "))));
    }

    /** As a route names it. A gateway that has one cluster cannot follow a model to another pool. */
    static @Nullable String nameOnRoute(ServerConfig config, PoolConfig pool) {
        return config.pools().size() == 1 && pool.name().equals(PoolConfig.DEFAULT) ? null : pool.name();
    }

    static Attachment withWarnings(Attachment attachment, Set<String> more) {
        return new Attachment(
                attachment.text(),
                attachment.changes(),
                Stream.concat(attachment.warnings().stream(), more.stream()).toList());
    }
}
