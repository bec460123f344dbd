package io.warmpath.log;

import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** Logs our own faults on the request path without the exception's message, which could quote a prompt. */
public final class FaultLog {
    private static final int MAX_PLACES = 100;
    private static final int FRAMES = 12;
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private FaultLog() {}

    /** Logs once per place, since a fault tends to recur with every request. */
    public static void report(Logger log, String what, Throwable fault) {
        String place = Arrays.stream(fault.getStackTrace())
                .limit(FRAMES)
                .map(frame -> "\n\tat " + frame)
                .collect(Collectors.joining("", fault.getClass().getName(), ""));
        if (REPORTED.size() < MAX_PLACES && REPORTED.add(place)) {
            log.error("{}: {}", what, place);
        }
    }
}
