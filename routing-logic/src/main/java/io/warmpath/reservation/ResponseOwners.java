package io.warmpath.reservation;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.render.RequestFormat;
import org.jspecify.annotations.Nullable;

/** Which worker keeps each response of {@code /v1/responses}. Thread-safe. */
public final class ResponseOwners {
    private static final int MAX_RESPONSES = 200_000;
    private static final String PATH = RequestFormat.RESPONSES.path() + "/";

    private final Cache<String, Worker> owners = Caffeine.newBuilder()
            .maximumSize(MAX_RESPONSES)
            .executor(Runnable::run)
            .build();

    void put(String id, Worker owner) {
        owners.put(id, owner);
    }

    public @Nullable Worker ownerOf(@Nullable String id) {
        return id == null ? null : owners.getIfPresent(id);
    }

    /** The id in {@code /v1/responses/ID} or {@code /v1/responses/ID/cancel}; null for other paths. */
    public static @Nullable String idIn(String path) {
        if (!path.startsWith(PATH)) {
            return null;
        }
        int end = path.indexOf('/', PATH.length());
        return path.substring(PATH.length(), end < 0 ? path.length() : end);
    }
}
