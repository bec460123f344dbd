package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Restates BPE over characters as BPE over bytes, with "▁" spelt as a space.
 *
 * <p>Ahead of the model's merges come others that build each character from its bytes, left to right. A character that
 * the vocabulary lacks is left as bytes, perhaps after a partial id that {@link BpeModel} spells out again. That is the
 * model's byte fallback.
 */
final class SentencePieceVocabulary {
    static final String MARKER = "▁";

    /** At most this many partial ids, and this many merges to build characters. */
    private static final int ROOM = 1 << 18;

    private final List<byte[]> tokens;
    private final int[] idOfByte = new int[256];
    private final Map<ByteBuffer, Integer> partialIds = new HashMap<>();
    private final IntStream.Builder merges = IntStream.builder();

    private SentencePieceVocabulary(int size) {
        tokens = new ArrayList<>(Collections.nCopies(size, new byte[0]));
    }

    /** Null if some byte has no token, or the tokens of bytes take part in merges. */
    static @Nullable BpeVocabulary of(TokenizerFile file) throws IOException {
        Map<String, Integer> vocabulary = file.vocabulary();
        List<String> characters = vocabulary.keySet().stream()
                .filter(token -> token.codePointCount(0, token.length()) == 1 && !token.equals(MARKER))
                .toList();
        if (!BpeModel.fits(file, ROOM) || 3L * characters.size() > ROOM || !vocabulary.containsKey(MARKER)) {
            return null;
        }
        int size = Collections.max(vocabulary.values()) + 1;
        SentencePieceVocabulary bytes = new SentencePieceVocabulary(size);
        vocabulary.forEach(
                (token, id) -> bytes.tokens.set(id, token.replace(MARKER, " ").getBytes(UTF_8)));
        boolean[] isFallback = new boolean[size];
        for (int b = 0; b < 256; b++) {
            Integer own = b < 0x80 ? vocabulary.get(b == ' ' ? MARKER : Character.toString(b)) : null;
            Integer id = own != null ? own : vocabulary.get(String.format(Locale.ROOT, "<0x%02X>", b));
            if (id == null) {
                return null;
            }
            bytes.idOfByte[b] = id;
            bytes.tokens.set(id, new byte[] {(byte) b});
            isFallback[id] = own == null;
        }
        int[] ownMerges = file.merges();
        if (Arrays.stream(ownMerges).anyMatch(id -> isFallback[id])) {
            return null;
        }
        characters.forEach(character -> bytes.build(character.getBytes(UTF_8), vocabulary.getOrDefault(character, 0)));
        Arrays.stream(ownMerges).forEach(bytes.merges);
        return new BpeVocabulary(
                bytes.tokens.toArray(byte[][]::new),
                bytes.idOfByte,
                bytes.merges.build().toArray(),
                size);
    }

    private void build(byte[] character, int id) {
        if (character.length > 1) {
            int start = idOfStart(Arrays.copyOf(character, character.length - 1));
            merges.add(start)
                    .add(idOfByte[character[character.length - 1] & 0xFF])
                    .add(id);
        }
    }

    private int idOfStart(byte[] start) {
        if (start.length == 1) {
            return idOfByte[start[0] & 0xFF];
        }
        int next = tokens.size();
        Integer known = partialIds.putIfAbsent(ByteBuffer.wrap(start), next);
        if (known != null) {
            return known;
        }
        tokens.add(start);
        build(start, next);
        return next;
    }
}
