package io.warmpath.prompt.template;

/** A parsed statement, which executes itself. */
interface Statement {
    enum Flow {
        NEXT,
        BREAK,
        CONTINUE
    }

    Flow execute(Frame frame, Output out);
}
