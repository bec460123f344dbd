package io.warmpath.index.events;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Interns the sets of workers that hold some key, and gives each set a number. One writer at a time, and any readers.
 *
 * <p>Tables store the numbers, since the garbage collector would have to follow each reference written into them. A
 * number is an array position and a generation, so a reader with a stale number finds nothing, never another set.
 */
final class HolderSets {
    /** The number of the empty set. */
    static final int NONE = 0;

    private static final int PLACE_BITS = 24;
    private static final int PLACE_MASK = (1 << PLACE_BITS) - 1;

    private static final class Entry {
        final Holders holders;
        final int number;
        int uses;

        Entry(Holders holders, int number) {
            this.holders = holders;
            this.number = number;
        }
    }

    private final Map<Holders, Entry> interned = new HashMap<>();
    private final Queue<Integer> freeNumbers = new ArrayDeque<>();
    private volatile AtomicReferenceArray<@Nullable Entry> byPlace = new AtomicReferenceArray<>(16);

    // Consecutive blocks nearly always make the same change to the same set.
    private int lastBefore;
    private int lastAfter;
    private int lastSlot = -1;

    /** Null if no key has had that set for some time. */
    @Nullable
    Holders find(int number) {
        if (number == NONE) {
            return Holders.NONE;
        }
        Entry entry = byPlace.getAcquire(number & PLACE_MASK);
        return entry != null && entry.number == number ? entry.holders : null;
    }

    /** For the writer, whose numbers are never stale. */
    Holders get(int number) {
        return Objects.requireNonNull(find(number));
    }

    /** Moves one key from a set to that set with the slot added or removed. */
    int toggle(int before, int slot) {
        if (before != lastBefore || slot != lastSlot) {
            Holders toggled = get(before).toggled(slot);
            lastAfter = toggled.isEmpty() ? NONE : interned.computeIfAbsent(toggled, this::enter).number;
            lastBefore = before;
            lastSlot = slot;
        }
        if (lastAfter != NONE) {
            entry(lastAfter).uses++;
        }
        if (before != NONE && --entry(before).uses == 0) {
            interned.remove(entry(before).holders);
            freeNumbers.add(before + (1 << PLACE_BITS));
        }
        return lastAfter;
    }

    private Entry entry(int number) {
        return Objects.requireNonNull(byPlace.getPlain(number & PLACE_MASK));
    }

    private Entry enter(Holders holders) {
        int number = freeNumbers.isEmpty() ? interned.size() + 1 : freeNumbers.remove();
        if (interned.size() == PLACE_MASK) {
            throw new IllegalStateException("the index has more than " + PLACE_MASK + " different sets of holders");
        }
        int place = number & PLACE_MASK;
        if (place == byPlace.length()) {
            AtomicReferenceArray<@Nullable Entry> larger = new AtomicReferenceArray<>(2 * place);
            for (int i = 0; i < place; i++) {
                larger.setPlain(i, byPlace.getPlain(i));
            }
            byPlace = larger;
        }
        Entry entry = new Entry(holders, number);
        byPlace.setRelease(place, entry);
        return entry;
    }

    int size() {
        return interned.size();
    }
}
