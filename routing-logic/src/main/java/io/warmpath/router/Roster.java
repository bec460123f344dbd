package io.warmpath.router;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Workers that could take a request, with each one's mode and group at one moment. */
final class Roster extends AbstractList<Worker> {
    private final List<Worker> workers;
    private final Mode[] modes;
    private final int[] slots;
    private final int[] groupNumbers;
    private final List<Group> groups = new ArrayList<>(1);

    /** Whether the ledger has caught up with these modes. Guarded by the placement lock. */
    boolean reconciled;

    private Roster(List<Worker> workers) {
        this.workers = workers;
        this.modes = new Mode[workers.size()];
        this.slots = new int[workers.size()];
        this.groupNumbers = new int[workers.size()];
        for (int i = 0; i < modes.length; i++) {
            Worker worker = workers.get(i);
            modes[i] = worker.mode();
            slots[i] = worker.slot();
            Group group = Group.of(worker, modes[i]);
            groupNumbers[i] = groups.indexOf(group);
            if (groupNumbers[i] < 0) {
                groupNumbers[i] = groups.size();
                groups.add(group);
            }
        }
    }

    static Roster of(List<Worker> workers) {
        return workers instanceof Roster roster ? roster : new Roster(workers);
    }

    @Override
    public Worker get(int position) {
        return workers.get(position);
    }

    @Override
    public int size() {
        return slots.length;
    }

    Mode mode(int position) {
        return modes[position];
    }

    int slot(int position) {
        return slots[position];
    }

    /** The position in {@link #groups}. */
    int groupNumber(int position) {
        return groupNumbers[position];
    }

    List<Group> groups() {
        return groups;
    }

    Stream<Worker> membersOf(Group group) {
        int number = groups.indexOf(group);
        return IntStream.range(0, size()).filter(i -> groupNumbers[i] == number).mapToObj(this::get);
    }
}
