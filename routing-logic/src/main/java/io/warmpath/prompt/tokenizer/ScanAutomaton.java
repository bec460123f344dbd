package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the same pre-tokens as a {@link Scanner}, but runs through plain ASCII without branching on the text.
 * Pre-tokens of source code average under three bytes, so mispredicted branches are most of a scanner's time. Immutable.
 *
 * <p>The table is worked out by trying the scanner on samples, so no pattern is written twice. A state stands for the
 * unfinished pre-token, and the input is the kinds of the next two bytes. If the scanner's answer to whether the
 * pre-token ends here could depend on anything further, the table says so and the scanner finds that pre-token.
 */
final class ScanAutomaton implements PreTokenFinder {
    /** One byte of each kind that the table knows. Others, such as an apostrophe, are always left to the scanner. */
    private static final String SAMPLES = "aA0 \t\n./";

    private static final int UNKNOWN_KIND = SAMPLES.length();
    private static final int KINDS = UNKNOWN_KIND + 1;
    private static final int ROW = KINDS * KINDS;
    /** No pattern counts further than this, so longer runs share a state. */
    private static final int MAX_RUN = 3;

    private static final int MAX_STATE_BYTES = 5;
    private static final int ASK_SCANNER = -1;
    /** The rows below this are for pre-tokens of one byte, so reaching one means that a pre-token has just ended. */
    private static final int FIRST_LONGER_ROW = SAMPLES.length() * ROW;

    private final Scanner scanner;
    private final byte[] kindOf = new byte[256];
    /** From the offset of a state's row plus two kinds, to the offset of the next state's row. */
    private final int[] table;

    ScanAutomaton(Scanner scanner) {
        this.scanner = scanner;
        for (int b = 0; b < kindOf.length; b++) {
            int kind = SAMPLES.indexOf(scanner.sampleFor(b));
            kindOf[b] = (byte) (kind < 0 ? UNKNOWN_KIND : kind);
        }
        List<String> states =
                new ArrayList<>(SAMPLES.chars().mapToObj(Character::toString).toList());
        Map<String, Integer> rowOf = new HashMap<>();
        states.forEach(state -> rowOf.put(state, rowOf.size() * ROW));
        IntStream.Builder rows = IntStream.builder();
        for (int state = 0; state < states.size(); state++) {
            for (int input = 0; input < ROW; input++) {
                String next = next(states.get(state), input / KINDS, input % KINDS);
                if (next != null && rowOf.putIfAbsent(next, states.size() * ROW) == null) {
                    states.add(next);
                }
                rows.add(next == null ? ASK_SCANNER : Objects.requireNonNull(rowOf.get(next)));
            }
        }
        table = rows.build().toArray();
    }

    @Override
    public int scan(byte[] text, int from, int to, int[] bounds) {
        // No pre-token is empty, so those that start before this limit fit.
        int limit = from + Math.min(to - from, bounds.length - 1);
        int count = 0;
        bounds[0] = from;
        while (bounds[count] < limit) {
            count = follow(text, limit, bounds, count);
            bounds[count + 1] = scanner.end(text, bounds[count], to);
            count++;
        }
        return count;
    }

    /** Goes on from {@code bounds[found]} for as long as the table knows, and returns the new count. */
    private int follow(byte[] text, int limit, int[] bounds, int found) {
        byte[] kindOf = this.kindOf;
        int[] table = this.table;
        int start = bounds[found];
        int first = kindOf[text[start] & 0xFF];
        if (first == UNKNOWN_KIND || start + 2 >= limit) {
            return found;
        }
        int count = found;
        int state = first * ROW;
        int current = kindOf[text[start + 1] & 0xFF];
        for (int i = start + 1; i < limit - 1; i++) {
            int next = kindOf[text[i + 1] & 0xFF];
            state = table[state + (current * KINDS + next)];
            if (state < 0) {
                break;
            }
            bounds[count + 1] = i;
            count += (state - FIRST_LONGER_ROW) >>> 31;
            current = next;
        }
        return count;
    }

    /** The unfinished pre-token after one more byte, or null if the scanner must be asked. */
    private @Nullable String next(String pending, int currentKind, int nextKind) {
        if (!occurs(currentKind) || !occurs(nextKind)) {
            return null;
        }
        String current = SAMPLES.substring(currentKind, currentKind + 1);
        byte[] text = (pending + current + SAMPLES.charAt(nextKind) + "?").getBytes(UTF_8);
        int answer = Integer.compare(scanner.end(text, 0, text.length - 1), pending.length());
        for (int i = 0; i < SAMPLES.length(); i++) {
            text[text.length - 1] = (byte) SAMPLES.charAt(i);
            if (answer < 0 || answer != Integer.compare(scanner.end(text, 0, text.length), pending.length())) {
                return null;
            }
        }
        if (answer == 0) {
            return current;
        }
        if (pending.endsWith(current.repeat(MAX_RUN))) {
            return pending;
        }
        return pending.length() < MAX_STATE_BYTES ? pending + current : null;
    }

    private boolean occurs(int kind) {
        return kind != UNKNOWN_KIND && kindOf[SAMPLES.charAt(kind)] == kind;
    }
}
