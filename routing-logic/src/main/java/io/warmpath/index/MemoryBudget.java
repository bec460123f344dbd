package io.warmpath.index;

/**
 * One router's memory for all that grows with its workers, tokens and ids, and how it is shared out. A part that has used
 * its share forgets or leaves out what is least needed, so routing loses precision and goes on.
 */
public record MemoryBudget(long bytes) {
    /** For a simulation, whose results must not depend on the heap. Each part still has a limit of its own. */
    public static final MemoryBudget UNLIMITED = new MemoryBudget(1L << 50);

    /** What one session, one stored response and one remembered turn take together. */
    private static final int BYTES_PER_ID = 400;

    public static MemoryBudget halfOfHeap() {
        return new MemoryBudget(Runtime.getRuntime().maxMemory() / 2);
    }

    /** For the blocks that KV events announce. */
    public long eventBytes() {
        return percent(45);
    }

    /** For recent prompts, by which blocks with unknown parents are recognised. */
    public long recentKeys() {
        return percent(10) / Long.BYTES;
    }

    public int approximateKeys() {
        return (int) Math.min(1 << 24, percent(15) / Long.BYTES);
    }

    /** For each of the two indexes of open requests. Session admission takes as much again, beyond the budget. */
    public int inFlightKeys() {
        return (int) Math.min(1 << 25, percent(10) / Long.BYTES);
    }

    /** For each of the tables of sessions, of stored responses and of turns. */
    public int ids() {
        return (int) Math.min(200_000, percent(10) / BYTES_PER_ID);
    }

    private long percent(int share) {
        return bytes / 100 * share;
    }
}
