package io.warmpath.settings;

/** A setting that cannot be used. The message is for the person who wrote it. */
public final class InvalidSettingException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public InvalidSettingException(String message) {
        super(message);
    }
}
