package io.warmpath.prompt.json;

/** JSON that Python would refuse, or that is past one of {@link JsonReader}'s limits. */
public final class JsonException extends Exception {
    private static final long serialVersionUID = 1L;

    private final boolean overLimit;

    JsonException(String message, boolean overLimit) {
        super(message, null, false, false);
        this.overLimit = overLimit;
    }

    public boolean isOverLimit() {
        return overLimit;
    }
}
