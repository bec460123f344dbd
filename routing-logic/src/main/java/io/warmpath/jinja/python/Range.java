package io.warmpath.jinja.python;

import java.util.AbstractList;
import java.util.Objects;

/** Python's range. */
public final class Range extends AbstractList<Long> implements HasAttributes, Printing.HasRepr {
    private final long start;
    private final long stop;
    private final long step;
    private final int size;

    public Range(long start, long stop, long step) {
        if (step == 0) {
            throw new TemplateException("the step of a range cannot be zero");
        }
        this.start = start;
        this.stop = stop;
        this.step = step;
        long span = stop - start;
        boolean empty = step > 0 ? stop <= start : stop >= start;
        boolean overflowed = span > 0 != step > 0;
        long last = (span - Long.signum(step)) / step;
        if (!empty && (overflowed || last < 0 || last >= Limits.RANGE_ITEMS)) {
            throw new TemplateException("a range is longer than " + Limits.RANGE_ITEMS + " items");
        }
        this.size = empty ? 0 : (int) last + 1;
    }

    public Range slice(long from, long to, long stride) {
        return new Range(start + from * step, start + to * step, stride * step);
    }

    @Override
    public Long get(int index) {
        return start + Objects.checkIndex(index, size) * step;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Object attribute(String name, Undefined missing) {
        return switch (name) {
            case "start" -> start;
            case "stop" -> stop;
            case "step" -> step;
            default -> missing;
        };
    }

    @Override
    public String toString() {
        return "range(" + start + ", " + stop + (step == 1 ? "" : ", " + step) + ")";
    }
}
