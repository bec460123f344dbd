package io.warmpath.server.engine;

/**
 * One line of a diagnosis.
 *
 * @param detail what was seen and, unless all is well, what would fix it
 */
public record Finding(String subject, Verdict verdict, String detail) {
    /** Only a fault makes {@code check} fail. */
    public enum Verdict {
        OK,
        /** Not asked for, or not testable. */
        OFF,
        /** It works, and may not be what is wanted. */
        WARN,
        FAULT
    }

    public static Finding ok(String subject, String detail) {
        return new Finding(subject, Verdict.OK, LogText.of(detail));
    }

    public static Finding off(String subject, String detail) {
        return new Finding(subject, Verdict.OFF, LogText.of(detail));
    }

    public static Finding fault(String subject, String seen, String fix) {
        return new Finding(subject, Verdict.FAULT, LogText.of(seen) + ". " + fix);
    }

    public static Finding warn(String subject, String detail) {
        return new Finding(subject, Verdict.WARN, LogText.of(detail));
    }
}
