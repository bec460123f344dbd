package io.warmpath.server.config;

import io.warmpath.settings.AdmissionSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the {@code admission} section, and the policy file that it or a flag names. */
final class AdmissionReader {
    /** Well inside the hour to which Envoy's timer can be extended. */
    private static final int LONGEST_WAIT_MILLIS = 30 * 60 * 1000;

    private final Function<String, Setting> keys;
    private final PolicyClassFile classes;
    private final @Nullable Path file;

    AdmissionReader(Setting section, Path configFile, @Nullable Path flag) {
        keys = section.section(
                "policy_classes", "max_num_batched_tokens", "max_wait_ms", "queued_mib", "reject_status");
        Setting named = keys.apply("policy_classes");
        file = flag != null ? flag : named.pathBeside(configFile);
        if (flag != null) {
            classes = PolicyClassFile.read(flag);
        } else if (named.isSet()) {
            classes = named.parsed("a file's path", path -> PolicyClassFile.read(configFile.resolveSibling(path)));
        } else {
            classes = PolicyClassFile.NONE;
        }
    }

    /** In duplex, waiting bodies are ours to hold, and must leave room for the requests that need not wait. */
    AdmissionSettings settings(long heldBytes) {
        AdmissionSettings usual = AdmissionSettings.OFF;
        Setting queued = keys.apply("queued_mib");
        long queuedBytes = queued.isSet() ? queued.whole(1, 1 << 20) << 20 : heldBytes / 2;
        if (queuedBytes >= heldBytes) {
            throw queued.error("must be less than limits.held_mib, which is " + (heldBytes >> 20));
        }
        return new AdmissionSettings(
                classes.root(),
                classes.models(),
                keys.apply("max_num_batched_tokens").number(1, 100_000_000, usual.batchTokens()),
                Duration.ofMillis(keys.apply("max_wait_ms").number(1, LONGEST_WAIT_MILLIS, (int)
                        usual.longestWait().toMillis())),
                queuedBytes);
    }

    @Nullable
    Path file() {
        return file;
    }

    int rejectStatus() {
        return keys.apply("reject_status").number(400, 599, 429);
    }

    List<String> warnings() {
        return classes.warnings();
    }
}
