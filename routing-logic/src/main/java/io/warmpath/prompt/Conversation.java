package io.warmpath.prompt;

import io.warmpath.prompt.json.KnownElements;
import io.warmpath.prompt.tokenizer.Tokenizer;
import org.jspecify.annotations.Nullable;

/** What is kept of one conversation between its turns. It belongs to one request at a time. */
final class Conversation {
    private static final int OWN_BYTES = 160;

    private final KnownElements messages;
    private @Nullable LastRendering rendering;

    Conversation(KnownElements messages) {
        this.messages = messages;
    }

    KnownElements messages() {
        return messages;
    }

    /** Null on a first turn. */
    @Nullable
    LastRendering renderingBy(Tokenizer tokenizer, boolean addSpecialTokens) {
        if (messages.keepsElements() && (rendering == null || !rendering.isOf(tokenizer, addSpecialTokens))) {
            rendering = new LastRendering(tokenizer, addSpecialTokens);
        }
        return rendering;
    }

    void forgetRendering() {
        rendering = null;
    }

    long estimatedBytes() {
        return OWN_BYTES + messages.estimatedBytes() + (rendering == null ? 0 : rendering.estimatedBytes());
    }
}
