package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a pool's members come from. */
public sealed interface Members {
    record Listed(List<WorkerConfig> workers) implements Members {}

    /** A file that holds a list in the format of the {@code workers} key. */
    record InFile(Path file) implements Members {}

    /** Every address of a name. */
    record ByDns(String host, int port) implements Members {}

    /** Pods by label. A null namespace is our own. */
    record Pods(@Nullable String namespace, String selector, List<Integer> ports) implements Members {}

    /** The pods and ports that an InferencePool selects. */
    record OfInferencePool(@Nullable String namespace, String name) implements Members {}
}
