package io.warmpath.prompt.tokenizer;

/**
 * A text's ids, with checkpoints from which tokenizing can resume for a text that begins the same way. Each checkpoint
 * is the start of an added token, since no id before an added token depends on what follows. Not thread-safe.
 */
public final class Checkpoints {
    private final TokenBuffer tokens = new TokenBuffer(0);

    /** Pairs of a byte offset, and the number of ids before it. */
    private final TokenBuffer places = new TokenBuffer(0);

    private int lookaheadBytes;

    public TokenBuffer tokens() {
        return tokens;
    }

    /** Goes back to the last checkpoint that depends only on the first {@code sharedBytes}, and returns its offset. */
    public int rewind(int sharedBytes) {
        int[] pairs = places.array();
        int size = places.size();
        while (size > 0 && pairs[size - 2] + lookaheadBytes > sharedBytes) {
            size -= 2;
        }
        places.setSize(size);
        tokens.setSize(size == 0 ? 0 : pairs[size - 1]);
        return offset();
    }

    public long bytesHeld() {
        return (long) Integer.BYTES * (tokens.array().length + places.array().length);
    }

    /** The last checkpoint's byte offset, or 0. */
    int offset() {
        return places.size() == 0 ? 0 : places.array()[places.size() - 2];
    }

    /** Notes that the next id is that of an added token, which it took {@code lookahead} bytes to recognise. */
    void add(int offset, int lookahead) {
        if (offset > offset()) {
            places.add(offset);
            places.add(tokens.size());
            lookaheadBytes = lookahead;
        }
    }
}
