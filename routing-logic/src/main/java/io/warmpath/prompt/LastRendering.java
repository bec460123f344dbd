package io.warmpath.prompt;

import io.warmpath.index.LastKeys;
import io.warmpath.prompt.render.TextSink;
import io.warmpath.prompt.render.Utf8Buffer;
import io.warmpath.prompt.tokenizer.Checkpoints;
import io.warmpath.prompt.tokenizer.Tokenizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The pieces and tokens of a conversation's latest prompt. The next is written over it, and only what follows the first
 * changed piece is turned into bytes and tokens. Comparing costs little, as a known message is the same string again.
 * Not thread-safe.
 */
final class LastRendering implements TextSink {
    private static final int MAX_PIECES = 1 << 16;
    private static final int BYTES_PER_PIECE = 48;

    private final Tokenizer tokenizer;
    private final boolean addSpecialTokens;
    private final Checkpoints checkpoints = new Checkpoints();
    private final LastKeys keys = new LastKeys();
    private final List<String> pieces = new ArrayList<>();

    /** Each piece's offset in the text's bytes, and then the end. Known for the first {@link #measured} pieces. */
    private int[] starts = new int[1];

    private int measured;
    private int written;

    LastRendering(Tokenizer tokenizer, boolean addSpecialTokens) {
        this.tokenizer = tokenizer;
        this.addSpecialTokens = addSpecialTokens;
    }

    boolean isOf(Tokenizer other, boolean addsSpecialTokens) {
        return tokenizer == other && addSpecialTokens == addsSpecialTokens;
    }

    @Override
    public void clear() {
        written = 0;
    }

    @Override
    public void append(String piece) {
        if (written >= pieces.size() || !pieces.get(written).equals(piece)) {
            dropUnwritten();
            if (isWhole()) {
                pieces.add(piece);
            }
        }
        written++;
    }

    /** False if the text came in too many pieces to keep. */
    boolean isWhole() {
        return written <= MAX_PIECES;
    }

    private void dropUnwritten() {
        if (written < pieces.size()) {
            pieces.subList(written, pieces.size()).clear();
            measured = Math.min(measured, written);
        }
    }

    /** Fills the buffer with the end of the text, and returns the offset in it from which tokens are lacking. */
    int writeRest(Utf8Buffer text) {
        dropUnwritten();
        int resumeAt = checkpoints.rewind(starts[measured]);
        keys.changedAfter(checkpoints.tokens().size());
        int first = measured;
        while (starts[first] > resumeAt) {
            first--;
        }
        if (starts.length <= pieces.size()) {
            starts = Arrays.copyOf(starts, 2 * pieces.size());
        }
        text.clear();
        for (int i = first; i < pieces.size(); i++) {
            text.append(pieces.get(i));
            starts[i + 1] = starts[first] + text.size();
        }
        measured = pieces.size();
        return resumeAt - starts[first];
    }

    Checkpoints checkpoints() {
        return checkpoints;
    }

    LastKeys keys() {
        return keys;
    }

    long estimatedBytes() {
        return starts[measured] + (long) BYTES_PER_PIECE * pieces.size() + checkpoints.bytesHeld() + keys.bytesHeld();
    }
}
