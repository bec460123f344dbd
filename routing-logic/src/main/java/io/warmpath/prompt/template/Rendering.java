package io.warmpath.prompt.template;

import java.time.ZonedDateTime;

/** What one rendering keeps besides its variables: the time, and the work it has done. Used by one thread. */
final class Rendering {
    private static final int CHARS_PER_STEP = 32;

    private final ZonedDateTime now;
    private long steps;
    private int callDepth;
    private CodePoints lastIndexed = new CodePoints("");

    Rendering(ZonedDateTime now) {
        this.now = now;
    }

    ZonedDateTime now() {
        return now;
    }

    void spend(long moreSteps) {
        steps += moreSteps;
        if (steps > Limits.STEPS) {
            throw new TemplateException("rendering takes more than " + Limits.STEPS + " steps");
        }
    }

    /** Counts the work of reading or writing all of a text. */
    String spendOn(String text) {
        spend(text.length() / CHARS_PER_STEP);
        return text;
    }

    void enterCall() {
        spend(1);
        if (++callDepth > Limits.CALL_DEPTH) {
            throw new TemplateException("calls nest more than " + Limits.CALL_DEPTH + " levels deep");
        }
    }

    void leaveCall() {
        callDepth--;
    }

    /** Remembers the last long text, so that a loop over its positions does not count them again each time. */
    @SuppressWarnings("ReferenceEquality") // Comparing contents would cost as much as counting.
    CodePoints codePoints(String text) {
        if (text.length() < 2 * CHARS_PER_STEP) {
            return new CodePoints(text);
        }
        if (lastIndexed.text() != text) {
            lastIndexed = new CodePoints(spendOn(text));
        }
        return lastIndexed;
    }
}
