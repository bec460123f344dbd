package io.warmpath.server.extproc;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import org.jspecify.annotations.Nullable;

/** The one decision that is made without the router. */
record TooLarge() implements Decision {
    @Override
    public Reason reason() {
        return Reason.TOO_LARGE;
    }

    @Override
    public Mode mode() {
        return Mode.NONE;
    }

    @Override
    public String model() {
        return "";
    }

    @Override
    public int promptTokens() {
        return 0;
    }

    @Override
    public int cachedTokens() {
        return 0;
    }

    @Override
    public @Nullable Placement placement() {
        return null;
    }
}
