package io.warmpath.jinja.python;

/** The bounds on a template and on one rendering. docs/reference/templates.md states them for users. */
public final class Limits {
    public static final int SOURCE_CHARS = 1 << 20;
    public static final int SYNTAX_DEPTH = 200;
    static final int CALL_DEPTH = 200;
    static final int VALUE_DEPTH = 512;
    static final int STEPS = 20_000_000;
    static final int TEXT_CHARS = 64 << 20;
    static final int LIST_ITEMS = 4 << 20;
    /** The same as Jinja's sandbox. */
    static final int RANGE_ITEMS = 100_000;
    /** Python refuses to read or print longer integers. */
    static final int INTEGER_DIGITS = 4300;

    static final int INTEGER_BITS = 1 << 14;

    private Limits() {}

    public static int checkText(long chars) {
        if (chars > TEXT_CHARS) {
            throw new TemplateException("text is longer than " + TEXT_CHARS + " characters");
        }
        return (int) chars;
    }

    public static int checkList(long items) {
        if (items > LIST_ITEMS) {
            throw new TemplateException("a list is longer than " + LIST_ITEMS + " items");
        }
        return (int) items;
    }

    static void checkValueDepth(int depth) {
        if (depth > VALUE_DEPTH) {
            throw new TemplateException("a value nests more than " + VALUE_DEPTH + " levels deep");
        }
    }

    static void checkInteger(long bits) {
        if (bits > INTEGER_BITS) {
            throw new TemplateException("an integer is longer than " + INTEGER_BITS + " bits");
        }
    }
}
