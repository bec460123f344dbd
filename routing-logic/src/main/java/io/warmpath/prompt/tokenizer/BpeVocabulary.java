package io.warmpath.prompt.tokenizer;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;

/**
 * A vocabulary as bytes, and its merges, while a {@link BpeModel} is made of them.
 *
 * @param tokens each id's bytes; none for unused ids and for tokens that no bytes can spell
 * @param idOfByte -1 for a byte that has no token
 * @param merges three ids for each, best first: left, right and merged
 * @param firstPartialId ids from here on are not the model's, and stand for the first bytes of a character
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record BpeVocabulary(byte[][] tokens, int[] idOfByte, int[] merges, int firstPartialId) {
    /** How byte-level vocabularies spell bytes: visible Latin-1 as itself, and the rest in order from U+0100. */
    static final String BYTE_CHARACTERS = byteCharacters();

    static BpeVocabulary byteLevel(TokenizerFile file) throws IOException {
        Map<String, Integer> vocabulary = file.vocabulary();
        int[] idOfByte = new int[256];
        Arrays.setAll(idOfByte, b -> vocabulary.getOrDefault(BYTE_CHARACTERS.substring(b, b + 1), -1));
        return new BpeVocabulary(decode(vocabulary), idOfByte, file.merges(), Integer.MAX_VALUE);
    }

    int mergeCount() {
        return merges.length / 3;
    }

    private static byte[][] decode(Map<String, Integer> vocabulary) {
        int[] byteOf = new int[BYTE_CHARACTERS.chars().max().orElseThrow() + 1];
        Arrays.setAll(byteOf, BYTE_CHARACTERS::indexOf);
        byte[][] tokens = new byte[Collections.max(vocabulary.values()) + 1][];
        Arrays.fill(tokens, new byte[0]);
        vocabulary.forEach((token, id) -> {
            byte[] bytes = new byte[token.length()];
            for (int i = 0; i < bytes.length; i++) {
                char c = token.charAt(i);
                if (c >= byteOf.length || byteOf[c] < 0) {
                    return;
                }
                bytes[i] = (byte) byteOf[c];
            }
            tokens[id] = bytes;
        });
        return tokens;
    }

    private static String byteCharacters() {
        StringBuilder characters = new StringBuilder();
        char standIn = 0x100;
        for (char b = 0; b < 256; b++) {
            boolean visible = (b > 0x20 && b < 0x7F) || (b > 0xA0 && b != 0xAD);
            characters.append(visible ? b : standIn++);
        }
        return characters.toString();
    }
}
