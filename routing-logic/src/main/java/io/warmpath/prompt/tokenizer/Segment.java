package io.warmpath.prompt.tokenizer;

import io.warmpath.prompt.tokenizer.SegmentEncoder.Position;

/** A piece of a text that is encoded, and cached, by itself. */
record Segment(int from, int to, Position position) {
    int length() {
        return to - from;
    }
}
