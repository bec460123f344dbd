package io.warmpath.settings;

import org.jspecify.annotations.Nullable;

/**
 * What narrows the choice before any policy makes it.
 *
 * @param sessionHeader the request header that names a session, in lower case
 */
public record AffinitySettings(@Nullable String sessionHeader, boolean promptCacheKey, boolean loadedAdapters) {
    public static final AffinitySettings DEFAULTS = new AffinitySettings(null, false, true);
}
