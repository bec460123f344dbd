package io.warmpath.prompt.tokenizer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The file of a model's folder from which engines take their vocabulary, as a tokenizer.json.
 *
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record VocabularyFile(Path path, byte[] json, TekkenFormat tekken) {
    private static final String TOKENIZER_JSON = "tokenizer.json";

    static VocabularyFile in(Path folder) throws IOException {
        Path own = folder.resolve(TOKENIZER_JSON);
        boolean hasOwn = Files.exists(own);
        Path tekken = folder.resolve("tekken.json");
        Path tiktoken = folder.resolve("tiktoken.model");
        // params.json comes with Mistral's own weights.
        if (Files.exists(tekken) && (!hasOwn || Files.exists(folder.resolve("params.json")))) {
            return TekkenFile.read(tekken);
        } else if (Files.exists(tiktoken) && (!hasOwn || KimiFiles.areIn(folder))) {
            return KimiFiles.read(tiktoken);
        }
        return new VocabularyFile(own, JsonFiles.bytes(own), TekkenFormat.NONE);
    }

    /** Whether it was another kind of file, to which transformers' rules do not apply. */
    boolean isConverted() {
        return !path.endsWith(TOKENIZER_JSON);
    }
}
