package io.warmpath.fleet;

import io.warmpath.api.Mode;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Workers that could take a request, with each one's mode and group at one moment. */
public final class WorkerSnapshot extends AbstractList<Worker> {
    public static final WorkerSnapshot EMPTY = new WorkerSnapshot(List.of(), 0);

    private final List<Worker> workers;
    private final Mode[] modes;
    private final int[] slots;
    private final int[] groupNumbers;
    private final List<TokenizationGroup> groups = new ArrayList<>(1);
    private final AtomicBoolean seen = new AtomicBoolean();
    final long atNanos;

    public WorkerSnapshot(List<Worker> workers, long atNanos) {
        this.atNanos = atNanos;
        this.workers = workers;
        this.modes = new Mode[workers.size()];
        this.slots = new int[workers.size()];
        this.groupNumbers = new int[workers.size()];
        for (int i = 0; i < modes.length; i++) {
            Worker worker = workers.get(i);
            modes[i] = worker.mode();
            slots[i] = worker.slot();
            TokenizationGroup group = TokenizationGroup.of(worker, modes[i]);
            groupNumbers[i] = groups.indexOf(group);
            if (groupNumbers[i] < 0) {
                groupNumbers[i] = groups.size();
                groups.add(group);
            }
        }
    }

    /** True the first time only, so that work on a snapshot that requests share is done once. */
    public boolean markSeen() {
        return !seen.getAndSet(true);
    }

    @Override
    public Worker get(int position) {
        return workers.get(position);
    }

    @Override
    public int size() {
        return slots.length;
    }

    public Mode mode(int position) {
        return modes[position];
    }

    public int slot(int position) {
        return slots[position];
    }

    /** The position in {@link #groups}. */
    public int groupNumber(int position) {
        return groupNumbers[position];
    }

    public List<TokenizationGroup> groups() {
        return groups;
    }

    public Stream<Worker> membersOf(TokenizationGroup group) {
        int number = groups.indexOf(group);
        return IntStream.range(0, size()).filter(i -> groupNumbers[i] == number).mapToObj(this::get);
    }
}
