package io.warmpath.server.discovery;

import java.util.function.Consumer;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.runtime.FileWatch;
import io.warmpath.settings.InvalidSettingException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import io.warmpath.server.config.Member;
import java.nio.file.Path;
import io.warmpath.server.config.WorkerFile;

/** Follows a file of workers. */
final class FileDiscovery implements Discovery {
    private static final Logger LOG = LoggerFactory.getLogger(FileDiscovery.class);

    private final FileWatch watch;

    FileDiscovery(Path file, EventPorts ports, Consumer<List<Member>> onChange) {
        Runnable read = () -> {
            WorkerFile content = WorkerFile.read(file, ports);
            content.warnings().forEach(LOG::warn);
            onChange.accept(Member.allOf(content.workers()));
        };
        watch = new FileWatch(() -> List.of(file), () -> {
            try {
                read.run();
            } catch (InvalidSettingException e) {
                LOG.warn("Kept the old workers: {}", e.getMessage());
            }
        });
        try {
            read.run();
        } catch (InvalidSettingException e) {
            watch.close();
            throw e;
        }
    }

    @Override
    public void close() {
        watch.close();
    }
}
