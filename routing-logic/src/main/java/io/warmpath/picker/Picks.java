package io.warmpath.picker;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The worker that a request goes to, and the one that computes its prompt first, if any does. */
public record Picks(PickResult decode, @Nullable PickResult prefill) {
    public PickResult computing() {
        return Objects.requireNonNullElse(prefill, decode);
    }
}
