package io.warmpath.server.discovery;

import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.WorkerFile;
import io.warmpath.server.runtime.FileWatch;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running search for a pool's members. */
public interface Discovery extends AutoCloseable {
    /**
     * Starts discovery. {@code onChange} gets all members, first when they are known and then whenever they may have
     * changed. While a source is out of reach it is not called, so the last members stay.
     *
     * @throws InvalidSettingException if a file of workers cannot be used
     */
    static Discovery start(Members source, EventPorts ports, Consumer<List<Member>> onChange) {
        if (source instanceof Members.Listed listed) {
            ListedWorkers workers = new ListedWorkers(onChange);
            return startedBy(() -> workers.become(listed.workers()), workers);
        }
        if (source instanceof Members.InFile file) {
            return followFile(file.file(), ports, onChange);
        }
        if (source instanceof Members.ByDns name) {
            return new DnsDiscovery(name, ports, InetAddress::getAllByName, onChange);
        }
        return new KubernetesDiscovery(source, ports, onChange);
    }

    private static Discovery followFile(Path file, EventPorts ports, Consumer<List<Member>> onChange) {
        Logger log = LoggerFactory.getLogger(Discovery.class);
        ListedWorkers workers = new ListedWorkers(onChange);
        Runnable read = () -> {
            // The first read holds the caller's lock, so a later one must not get between.
            synchronized (workers) {
                WorkerFile content = WorkerFile.read(file, ports);
                content.warnings().forEach(log::warn);
                workers.become(content.workers());
            }
        };
        FileWatch watch = new FileWatch(() -> List.of(file), () -> {
            try {
                read.run();
            } catch (InvalidSettingException e) {
                log.warn("Kept the old workers: {}", e.getMessage());
            }
        });
        return startedBy(read, () -> {
            watch.close();
            workers.close();
        });
    }

    private static Discovery startedBy(Runnable firstReport, Discovery discovery) {
        try {
            firstReport.run();
            return discovery;
        } catch (InvalidSettingException e) {
            discovery.close();
            throw e;
        }
    }

    @Override
    void close();
}
