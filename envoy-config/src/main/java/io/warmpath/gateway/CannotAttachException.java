package io.warmpath.gateway;

/** Warmpath cannot be added without changing how the gateway behaves. The message names the place, and what to change. */
public final class CannotAttachException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public CannotAttachException(String message) {
        super(message);
    }
}
