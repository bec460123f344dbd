package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.SPACE;
import static io.warmpath.prompt.tokenizer.CharClasses.WORD;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Finds added tokens in text, leftmost and then longest first, and hands on the text between them. Immutable. */
final class AddedTokenSplitter {
    private static final int MAX_CHARACTER_BYTES = 4;

    /** Encodes the text between added tokens. */
    interface GapEncoder {
        /** Returns the offset reached. */
        int encode(int from, int to);
    }

    private static final class Node {
        private byte[] labels = new byte[0];
        private Node[] children = new Node[0];
        private @Nullable AddedToken token;

        @Nullable
        Node child(byte label) {
            for (int i = 0; i < labels.length; i++) {
                if (labels[i] == label) {
                    return children[i];
                }
            }
            return null;
        }

        Node childOrNew(byte label) {
            Node child = child(label);
            if (child == null) {
                child = new Node();
                labels = Arrays.copyOf(labels, labels.length + 1);
                children = Arrays.copyOf(children, labels.length);
                labels[labels.length - 1] = label;
                children[labels.length - 1] = child;
            }
            return child;
        }
    }

    private final Node root = new Node();
    private final boolean[] startsToken = new boolean[256];
    private final int lookaheadBytes;

    AddedTokenSplitter(List<AddedToken> tokens) {
        int longest = 0;
        for (AddedToken token : tokens) {
            byte[] bytes = token.content().getBytes(UTF_8);
            Node node = root;
            for (byte label : bytes) {
                node = node.childOrNew(label);
            }
            node.token = token;
            startsToken[bytes[0] & 0xFF] = true;
            longest = Math.max(longest, bytes.length);
        }
        lookaheadBytes = longest + MAX_CHARACTER_BYTES;
    }

    /** How much text from a token's start decides whether it is one: the longest token, and a neighbour. */
    int lookaheadBytes() {
        return lookaheadBytes;
    }

    /** Appends the added tokens to {@code out}, in order with the gaps. Returns the offset reached. */
    int split(byte[] text, int from, int to, TokenBuffer out, GapEncoder gaps) {
        return split(text, from, to, out, gaps, start -> {});
    }

    /** Tells {@code beforeToken} of each token's start from which a new search would go the same way. */
    int split(byte[] text, int from, int to, TokenBuffer out, GapEncoder gaps, IntConsumer beforeToken) {
        int done = from;
        int searchFrom = from;
        for (int start = candidate(text, from, to); start < to; start = candidate(text, searchFrom, to)) {
            AddedToken token = null;
            searchFrom = start + 1;
            Node node = root;
            for (int i = start; i < to && (node = node.child(text[i])) != null; i++) {
                if (node.token != null) {
                    token = node.token;
                    searchFrom = i + 1;
                }
            }
            if (token == null || (token.singleWord() && touchesWord(text, from, to, start, searchFrom))) {
                continue;
            }
            int gapEnd = token.lstrip() ? skipSpaceBackwards(text, done, start) : start;
            if (done < gapEnd) {
                int reached = gaps.encode(done, gapEnd);
                if (reached < gapEnd) {
                    return reached;
                }
            }
            if (done <= start) {
                beforeToken.accept(start);
            }
            out.add(token.id());
            done = token.rstrip() ? CharClasses.skip(text, Math.max(done, searchFrom), to, SPACE) : searchFrom;
        }
        return done < to ? gaps.encode(done, to) : to;
    }

    private int candidate(byte[] text, int from, int to) {
        if (root.labels.length <= 1) {
            return root.labels.length == 0 ? to : Words.indexOf(text, from, to, root.labels[0]);
        }
        int i = from;
        while (i < to && !startsToken[text[i] & 0xFF]) {
            i++;
        }
        return i;
    }

    private static boolean touchesWord(byte[] text, int from, int to, int start, int end) {
        return ((CharClasses.before(text, from, start) | CharClasses.at(text, end, to)) & WORD) != 0;
    }

    private static int skipSpaceBackwards(byte[] text, int limit, int from) {
        int i = from;
        for (int c = CharClasses.before(text, limit, i); (c & SPACE) != 0; c = CharClasses.before(text, limit, i)) {
            i -= CharClasses.width(c);
        }
        return i;
    }
}
