package io.warmpath.jinja.python;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A concatenation that has not been carried out. It makes {@code text = text + more} take constant time and lets
 * message text reach the output uncopied.
 *
 * <p>Ropes live only in variables, namespaces and the results of {@code evaluateLazily}; lists, dicts and
 * the arguments of builtins never hold one. A rope belongs to one rendering, and is never empty.
 */
public final class Rope {
    /** Texts up to this length are cheaper to copy than to link. */
    private static final int SHORT = 64;

    private final int length;
    private Object left;
    private Object right;
    /** A prefix, so that asking how a growing text starts does not descend through all of it. */
    private String head;

    private int codePoints = -1;

    private Rope(Object left, Object right) {
        this.left = left;
        this.right = right;
        this.length = Limits.checkText((long) length(left) + length(right));
        String start = left instanceof Rope rope ? rope.head : (String) left;
        if (start.length() < SHORT) {
            String more = right instanceof Rope rope ? rope.head : (String) right;
            start += more.substring(0, Math.min(more.length(), SHORT));
        }
        this.head = start;
    }

    public static boolean isPlainText(@Nullable Object value) {
        return value instanceof String || value instanceof Rope;
    }

    /** The length in UTF-16 units of a string or rope. */
    public static int length(Object text) {
        return text instanceof Rope rope ? rope.length : ((String) text).length();
    }

    public static Object concat(Object left, Object right, Rendering rendering) {
        if (length(left) == 0 || length(right) == 0) {
            return length(left) == 0 ? right : left;
        }
        rendering.spend(1);
        if (right instanceof String end && end.length() < SHORT) {
            if (left instanceof String start && start.length() + end.length() <= SHORT) {
                return start.concat(end);
            }
            if (left instanceof Rope rope
                    && rope.right instanceof String last
                    && last.length() + end.length() <= SHORT) {
                return new Rope(rope.left, last.concat(end));
            }
        }
        return new Rope(left, right);
    }

    /** The value itself, unless it is a rope. */
    public static @Nullable Object flatten(@Nullable Object value, Rendering rendering) {
        if (!(value instanceof Rope rope)) {
            return value;
        }
        return length(rope.right) == 0 ? rope.left : rendering.spendOn(rope.toString());
    }

    public void forEachPiece(Consumer<String> action) {
        Deque<Object> pending = new ArrayDeque<>();
        pending.push(this);
        while (!pending.isEmpty()) {
            Object text = pending.pop();
            while (text instanceof Rope rope) {
                pending.push(rope.right);
                text = rope.left;
            }
            if (length(text) > 0) {
                action.accept((String) text);
            }
        }
    }

    /** A prefix of at least the given length, or the whole text. */
    public String start(int chars, Rendering rendering) {
        return chars <= head.length() ? head : rendering.spendOn(toString());
    }

    /** The suffix of the given length, or the whole text. */
    public String end(int chars) {
        String suffix = "";
        Deque<Object> pending = new ArrayDeque<>();
        pending.push(this);
        while (suffix.length() < chars && !pending.isEmpty()) {
            Object text = pending.pop();
            while (text instanceof Rope rope) {
                pending.push(rope.left);
                text = rope.right;
            }
            String piece = (String) text;
            suffix = piece.substring(Math.max(0, piece.length() - chars + suffix.length())) + suffix;
        }
        return suffix;
    }

    int codePointCount(Rendering rendering) {
        Deque<Rope> pending = new ArrayDeque<>();
        pending.push(this);
        while (codePoints < 0) {
            Rope next = pending.getFirst();
            if (next.left instanceof Rope part && part.codePoints < 0) {
                pending.push(part);
            } else if (next.right instanceof Rope part && part.codePoints < 0) {
                pending.push(part);
            } else {
                pending.pop().codePoints = counted(next.left, rendering) + counted(next.right, rendering);
            }
        }
        return codePoints;
    }

    private static int counted(Object text, Rendering rendering) {
        return text instanceof Rope rope ? rope.codePoints : Strings.length(rendering.spendOn((String) text));
    }

    /** Joins the pieces, once. */
    @Override
    public String toString() {
        if (length(right) > 0) {
            List<String> pieces = new ArrayList<>();
            forEachPiece(pieces::add);
            head = String.join("", pieces);
            left = head;
            right = "";
        }
        return (String) left;
    }
}
