package io.warmpath.index;

import java.util.LinkedHashMap;
import java.util.Map;

/** A map that forgets the entry which has gone unused the longest. A cache that admits by frequency would drop new ids. Not thread-safe. */
@SuppressWarnings("serial") // never serialised
public final class LruMap<K, V> extends LinkedHashMap<K, V> {
    private final int limit;

    public LruMap(int limit) {
        super(16, 0.75f, true);
        this.limit = limit;
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
        return size() > limit;
    }
}
