package io.warmpath.prompt.json;

import com.dynatrace.hash4j.hashing.Hasher64;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The leading objects of a list, kept so that a later document which repeats their bytes need not parse them again.
 * Bytes are recognised by their hashes, and are not kept. Not thread-safe.
 */
public final class KnownElements {
    /** A value's own object, its key, and its place in a map. */
    private static final int BYTES_PER_VALUE = 24;

    /** Finds what is known of a list in a document's outermost object. */
    public interface Finder {
        /** The list's contents start at {@code from}, and the document ends at {@code to}. */
        @Nullable
        KnownElements find(String key, byte[] document, int from, int to);
    }

    /** {@code end} and {@code cost} count from the start of the list. The hash covers the separator before it too. */
    private record Element(JsonObject value, long hash, int end, int cost) {}

    private final Hasher64 hasher;
    private final List<Element> elements = new ArrayList<>();
    private boolean keepsElements;
    private int listBytes;

    /** Notes only the list's length, until {@link #startKeeping}. */
    public KnownElements(Hasher64 hasher) {
        this.hasher = hasher;
    }

    public void startKeeping() {
        keepsElements = true;
    }

    public boolean keepsElements() {
        return keepsElements;
    }

    /** The length of the list last read, up to the end of its last element. */
    public int listBytes() {
        return listBytes;
    }

    public long estimatedBytes() {
        return knownBytes() + (long) BYTES_PER_VALUE * cost();
    }

    /** Adds to the list the elements that the document repeats at {@code from}, and forgets the others. */
    void recall(byte[] document, int from, int to, List<@Nullable Object> list) {
        int start = 0;
        for (Element element : elements) {
            if (element.end() > to - from
                    || element.hash() != hasher.hashBytesToLong(document, from + start, element.end() - start)) {
                break;
            }
            list.add(element.value());
            start = element.end();
        }
        elements.subList(list.size(), elements.size()).clear();
        listBytes = start;
    }

    /** Only objects are kept, since the bytes of a number could be the start of a longer one. */
    void note(@Nullable Object value, byte[] document, int listStart, int end, int cost) {
        if (keepsElements && listBytes == knownBytes() && value instanceof JsonObject object) {
            long hash = hasher.hashBytesToLong(document, listStart + listBytes, end - listStart - listBytes);
            elements.add(new Element(object, hash, end - listStart, cost() + cost));
        }
        listBytes = end - listStart;
    }

    /** What the kept elements count towards {@link JsonReader#MAX_VALUES}. */
    int cost() {
        return elements.isEmpty() ? 0 : elements.get(elements.size() - 1).cost();
    }

    private int knownBytes() {
        return elements.isEmpty() ? 0 : elements.get(elements.size() - 1).end();
    }
}
