package io.warmpath.index.approximate;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The workers that hold one run of a {@link BlockRadixTree}, each with its own data. Not thread-safe.
 *
 * <p>Every worker of a fleet can hold a system prompt, and every look-up then visits them all, so they lie in arrays,
 * sorted by slot.
 */
final class Holds<H> {
    private int[] slots = new int[1];
    private final List<H> holds = new ArrayList<>(1);

    int size() {
        return holds.size();
    }

    int slotAt(int position) {
        return slots[position];
    }

    H at(int position) {
        return holds.get(position);
    }

    @Nullable
    H get(int slot) {
        int position = find(slot);
        return position < 0 ? null : holds.get(position);
    }

    void put(int slot, H hold) {
        int position = find(slot);
        if (position >= 0) {
            holds.set(position, hold);
            return;
        }
        if (size() == slots.length) {
            slots = Arrays.copyOf(slots, 2 * slots.length);
        }
        System.arraycopy(slots, ~position, slots, ~position + 1, size() - ~position);
        slots[~position] = slot;
        holds.add(~position, hold);
    }

    void remove(int slot) {
        int position = find(slot);
        if (position >= 0) {
            holds.remove(position);
            System.arraycopy(slots, position + 1, slots, position, size() - position);
        }
    }

    private int find(int slot) {
        return Arrays.binarySearch(slots, 0, size(), slot);
    }
}
