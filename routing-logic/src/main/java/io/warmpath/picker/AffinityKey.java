package io.warmpath.picker;

import com.dynatrace.hash4j.hashing.Hashing;
import org.jspecify.annotations.Nullable;

/**
 * What ties a request to some workers.
 *
 * @param session a digest of its model and its session's name
 */
public record AffinityKey(@Nullable Long session, @Nullable String adapter) {
    public static AffinityKey of(String model, @Nullable String session, @Nullable String adapter) {
        Long digest = session == null
                ? null
                : Hashing.xxh3_64()
                        .hashStream()
                        .putString(model)
                        .putString(session)
                        .getAsLong();
        return new AffinityKey(digest, adapter);
    }

    AffinityKey withoutSession() {
        return new AffinityKey(null, adapter);
    }
}
