package io.warmpath.simulation.trace;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map that forgets what was used longest ago, so that memory does not grow with a trace's length. */
public final class Recent<K, V> {
    public static final int LIMIT = 100_000;

    private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);

    public @Nullable V get(K key) {
        return entries.get(key);
    }

    public void put(K key, V value) {
        entries.put(key, value);
        if (entries.size() > LIMIT) {
            entries.remove(entries.keySet().iterator().next());
        }
    }
}
