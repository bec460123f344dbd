package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where live traffic is recorded.
 *
 * @param conversationShare the share of the conversations that are recorded, each of them whole
 * @param maxBytes for the file and its older parts together
 */
public record RecordConfig(Path file, double conversationShare, long maxBytes) {
    /** Null if neither the flag nor the section names a file. */
    static @Nullable RecordConfig read(Setting section, Path namedIn, @Nullable Path flag) {
        Function<String, Setting> keys = section.section("file", "conversation_share", "max_mib");
        double share = keys.apply("conversation_share").decimal(0.0001, 1, 1);
        long maxBytes = (long) keys.apply("max_mib").number(1, 1 << 20, 1024) << 20;
        Setting named = keys.apply("file");
        Path file = flag == null && named.isSet() ? named.pathBeside(namedIn) : flag;
        return file == null ? null : new RecordConfig(file, share, maxBytes);
    }
}
