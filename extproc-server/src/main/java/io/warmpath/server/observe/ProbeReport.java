package io.warmpath.server.observe;

import io.warmpath.api.Decision;
import io.warmpath.api.Reason;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What Warmpath saw of one of the requests of {@code check --gateway}, as it tells in a response header. Any client may
 * ask for it, so it names no worker and no cache hit.
 *
 * @param obstacle the reason why the prompt was not read or not placed; empty if it was
 * @param hadSteeringHeader whether the gateway passed on a header with which clients could choose a worker
 */
public record ProbeReport(String obstacle, Answerer answerer, boolean shadow, boolean hadSteeringHeader) {
    public static final String HEADER = "x-warmpath-check";

    private static final Set<Reason> READ =
            EnumSet.of(Reason.PREFIX, Reason.LOAD, Reason.SESSION, Reason.STORED_RESPONSE);
    private static final Pattern TEXT = Pattern.compile(
            "obstacle=([a-z_]*); answerer=(CHOSEN_WORKER|OTHER_WORKER|UNKNOWN|WARMPATH); shadow=(\\w+); steering_header=(\\w+)");

    public static ProbeReport of(Decision decision, Answerer answerer, boolean shadow, boolean hadSteeringHeader) {
        Reason reason = decision.reason();
        return new ProbeReport(READ.contains(reason) ? "" : reason.label(), answerer, shadow, hadSteeringHeader);
    }

    /** Null if the text is not a report. */
    public static @Nullable ProbeReport parse(String text) {
        Matcher fields = TEXT.matcher(text);
        return fields.lookingAt()
                ? new ProbeReport(
                        fields.group(1),
                        Answerer.valueOf(fields.group(2)),
                        Boolean.parseBoolean(fields.group(3)),
                        Boolean.parseBoolean(fields.group(4)))
                : null;
    }

    public String text() {
        return "obstacle=%s; answerer=%s; shadow=%s; steering_header=%s"
                .formatted(obstacle, answerer, shadow, hadSteeringHeader);
    }
}
