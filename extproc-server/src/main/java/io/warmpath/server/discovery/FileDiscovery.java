package io.warmpath.server.discovery;

import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.WorkerFile;
import io.warmpath.server.runtime.FileWatch;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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
