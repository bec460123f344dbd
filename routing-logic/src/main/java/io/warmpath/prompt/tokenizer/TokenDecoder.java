package io.warmpath.prompt.tokenizer;

import static ai.djl.huggingface.tokenizers.jni.TokenizersLibrary.LIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/** Turns ids back into text, for people to read. Routing never needs this. Not thread-safe. */
public final class TokenDecoder implements AutoCloseable {
    private final long handle;

    /** @throws IOException naming the file and the cause */
    public TokenDecoder(Path folder) throws IOException {
        VocabularyFile file = VocabularyFile.in(folder);
        try {
            NativeLibrary.load();
            handle = LIB.createTokenizerFromString(new String(file.json(), UTF_8));
        } catch (IOException | RuntimeException e) {
            throw new IOException("cannot decode ids with " + file.path() + ": " + e.getMessage(), e);
        }
    }

    /** Special tokens are spelt out, and ids outside the vocabulary are left out. */
    public String decode(int[] ids) {
        return LIB.decode(handle, Arrays.stream(ids).asLongStream().toArray(), false);
    }

    @Override
    public void close() {
        LIB.deleteTokenizer(handle);
    }
}
