package io.warmpath.log;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** Logs our own faults. On the request path it leaves out the exception's message, which could quote a prompt. */
public final class FaultLog {
    private static final int MAX_PLACES = 100;
    private static final int FRAMES = 12;
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private static volatile Consumer<Throwable> listener = fault -> {};

    private FaultLog() {}

    /** Shows each fault to the process's owner first, whether it is logged or not. */
    public static void onEveryFault(Consumer<Throwable> owner) {
        listener = owner;
    }

    /** Runs a task of a background thread, which must outlive whatever the task throws. No prompt may be involved. */
    public static void supervise(Logger log, String what, Runnable task) {
        try {
            task.run();
        } catch (Throwable fault) {
            listener.accept(fault);
            if (isNew(placeOf(fault))) {
                log.error(what, fault);
            }
        }
    }

    /** Logs once per place, since a fault tends to recur with every request. */
    public static void report(Logger log, String what, Throwable fault) {
        listener.accept(fault);
        String place = placeOf(fault);
        if (isNew(place)) {
            log.error("{}: {}", what, place);
        }
    }

    private static String placeOf(Throwable fault) {
        return Arrays.stream(fault.getStackTrace())
                .limit(FRAMES)
                .map(frame -> "\n\tat " + frame)
                .collect(Collectors.joining("", fault.getClass().getName(), ""));
    }

    private static boolean isNew(String place) {
        return REPORTED.size() < MAX_PLACES && REPORTED.add(place);
    }
}
