package io.warmpath.jinja.python;

/** A template that cannot be compiled, or that failed on its input. The message may quote that input. */
public final class TemplateException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String reason;
    private final int line;

    public TemplateException(String reason) {
        this(reason, 0);
    }

    public TemplateException(String reason, int line) {
        // Templates reject requests in ordinary use, and the line says more than a stack trace.
        super(line == 0 ? reason : "line " + line + ": " + reason, null, false, false);
        this.reason = reason;
        this.line = line;
    }

    /** This failure placed at a line, unless a more deeply nested statement has placed it already. */
    public TemplateException at(int enclosingLine) {
        return line == 0 ? new TemplateException(reason, enclosingLine) : this;
    }
}
