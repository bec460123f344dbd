package io.warmpath.jinja.python;

import java.time.ZonedDateTime;

/** One rendering's time, and the steps that it has spent towards its limit. Used by one thread. */
public final class Rendering {
    private static final int CHARS_PER_STEP = 32;

    private final ZonedDateTime now;
    private long steps;
    private int callDepth;
    private CodePoints lastIndexed = new CodePoints("");

    public Rendering(ZonedDateTime now) {
        this.now = now;
    }

    public ZonedDateTime now() {
        return now;
    }

    public void spend(long moreSteps) {
        steps += moreSteps;
        if (steps > Limits.STEPS) {
            throw new TemplateException("rendering takes more than " + Limits.STEPS + " steps");
        }
    }

    /** Counts the work of reading or writing all of a text. */
    public String spendOn(String text) {
        spend(text.length() / CHARS_PER_STEP);
        return text;
    }

    public void enterCall() {
        spend(1);
        if (++callDepth > Limits.CALL_DEPTH) {
            throw new TemplateException("calls nest more than " + Limits.CALL_DEPTH + " levels deep");
        }
    }

    public void leaveCall() {
        callDepth--;
    }

    /** Remembers the last long text, so that a loop over its positions does not count them again each time. */
    @SuppressWarnings("ReferenceEquality") // Comparing contents would cost as much as counting.
    public CodePoints codePoints(String text) {
        if (text.length() < 2 * CHARS_PER_STEP) {
            return new CodePoints(text);
        }
        if (lastIndexed.text() != text) {
            lastIndexed = new CodePoints(spendOn(text));
        }
        return lastIndexed;
    }
}
