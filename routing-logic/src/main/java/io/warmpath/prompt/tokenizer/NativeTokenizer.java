package io.warmpath.prompt.tokenizer;

import static ai.djl.huggingface.tokenizers.jni.TokenizersLibrary.LIB;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/** A tokenizer inside the Hugging Face library, freed when this object is collected. Thread-safe. */
final class NativeTokenizer {
    private static final Cleaner CLEANER = Cleaner.create();

    private final long handle;

    NativeTokenizer(String json) throws IOException {
        NativeLibrary.load();
        long created;
        try {
            created = LIB.createTokenizerFromString(json);
        } catch (RuntimeException e) {
            // The position is in the JSON that we wrote, not in the user's file.
            String cause = String.valueOf(e.getMessage()).replaceFirst(" at line \\d+ column \\d+$", "");
            throw new IOException("the Hugging Face library rejects it: " + cause, e);
        }
        handle = created;
        CLEANER.register(this, () -> LIB.deleteTokenizer(created));
    }

    /** Returns false if the library refuses the text, as it does when it needs an unknown token and has none. */
    boolean encode(String text, TokenBuffer out) {
        long encoding;
        try {
            encoding = LIB.encode(handle, text, false);
        } catch (RuntimeException e) {
            return false;
        } finally {
            Reference.reachabilityFence(this);
        }
        try {
            for (long id : LIB.getTokenIds(encoding)) {
                out.add((int) id);
            }
            return true;
        } finally {
            LIB.deleteEncoding(encoding);
        }
    }
}
