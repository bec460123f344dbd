package io.warmpath.server.config;

import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Path;
import java.util.List;

/** Reads a watched file of workers. Throws {@link InvalidSettingException} for one that cannot be used. */
public record WorkerFile(List<WorkerConfig> workers, List<String> warnings) {
    public static WorkerFile read(Path file, EventPorts ports) {
        Setting root = YamlFile.read(file);
        if (!root.isSet()) {
            // A file that is being rewritten is empty for a moment.
            throw root.error("the file is empty; write [] for no workers");
        }
        WorkerList list = new WorkerList(ports, file);
        return new WorkerFile(list.read(root), list.warnings());
    }
}
