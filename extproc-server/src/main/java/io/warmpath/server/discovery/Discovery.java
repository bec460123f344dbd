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
            onChange.accept(Member.allOf(listed.workers()));
            return () -> {};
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
        Runnable read = () -> {
            WorkerFile content = WorkerFile.read(file, ports);
            content.warnings().forEach(log::warn);
            onChange.accept(Member.allOf(content.workers()));
        };
        FileWatch watch = new FileWatch(() -> List.of(file), () -> {
            try {
                read.run();
            } catch (InvalidSettingException e) {
                log.warn("Kept the old workers: {}", e.getMessage());
            }
        });
        try {
            read.run();
        } catch (InvalidSettingException e) {
            watch.close();
            throw e;
        }
        return watch::close;
    }

    @Override
    void close();
}
