package io.warmpath.prompt.render;

/** Where a prompt's text is written, piece by piece. */
public interface TextSink {
    void append(String text);

    /** Starts again. */
    void clear();
}
