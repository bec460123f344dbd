package io.warmpath.prompt.render;

/** A request that the engine's rules make no prompt of. The message may quote the request. */
public final class RejectedRequestException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean lacksTemplate;

    public RejectedRequestException(String message) {
        this(message, false);
    }

    RejectedRequestException(String message, boolean lacksTemplate) {
        super(message, null, false, false);
        this.lacksTemplate = lacksTemplate;
    }

    /** Whether the fault is the model's, for having no chat template. */
    public boolean lacksTemplate() {
        return lacksTemplate;
    }
}
