package io.warmpath.prompt.tokenizer;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Seeded text that crowds together what tokenizers treat specially. */
final class RandomText {
    private static final List<String> PIECES = List.of((" ¦ ¦ ¦  ¦\n¦\n\n¦\r\n¦\r¦\t¦\u000b¦\u001c¦\u0085¦\u00a0¦\u2028"
                    + "¦\u3000¦\u200b¦\u200d¦\0¦'¦'s¦'T¦'re¦'VE¦'m¦'lL¦'d¦'ſ¦'l¦a¦Z¦the¦ the¦ Hello¦HTTPServer¦getURL"
                    + "¦internationalization¦_¦1¦23¦4567¦²¦Ⅷ¦٣¦/¦//¦.¦,¦(¦);¦<¦>¦</¦\"¦$¦==¦—¦€¦▁¦é¦e\u0301¦\u0301"
                    + "¦\u0323¦\u0345¦\u212b¦\u0958¦ǅ¦ʰ¦ß¦Привет¦λόγος¦مرحبا¦नमस्ते¦สวัสดี¦한국어¦\u1112\u1161\u11ab"
                    + "¦\u11a8¦中文¦龥¦龦¦々¦〇¦⺀¦\ud81b\udff0¦，¦。¦ひらがな¦カタ¦・¦゠¦\u3099¦\u309b¦\u3040¦😀¦👍🏽¦\ufe0f¦\ufeff¦\ufffd"
                    // From Unicode 10 to 17: the JDK, the library's patterns and its NFC each know different ones.
                    + "¦\u1df6¦\u0898¦\ua7cb¦\ud803\udd4a¦\ud807\udde0¦\ud806\udd35\ud806\udd30")
            .split("¦", -1));

    private static final List<String> ASCII_KINDS = List.of(
            "abcdefghijklmnopqrstuvwxyz",
            "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
            "0123456789",
            " ",
            " ",
            "\t\013\f",
            "\r\n",
            "/",
            "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~");

    private final Random random;
    private final List<String> addedTokens;

    RandomText(long seed, List<String> addedTokens) {
        this.random = new Random(seed);
        this.addedTokens = addedTokens;
    }

    List<String> texts(int count, int maxPieces) {
        return Stream.generate(() -> text(random.nextInt(maxPieces)))
                .limit(count)
                .toList();
    }

    String text(int pieces) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < pieces; i++) {
            int roll = random.nextInt(100);
            if (roll < 6) {
                int codePoint = random.nextInt(roll < 3 ? 0x3100 : roll < 5 ? 0x20000 : 0x110000);
                text.appendCodePoint(codePoint >= 0xD800 && codePoint < 0xE000 ? '?' : codePoint);
            } else if (roll < 10) {
                text.append((char) random.nextInt(0x80));
            } else if (roll < 20 && !addedTokens.isEmpty()) {
                String token = addedTokens.get(random.nextInt(addedTokens.size()));
                text.append(token, 0, token.length() - (roll == 10 ? 1 : 0));
            } else {
                text.append(PIECES.get(random.nextInt(PIECES.size())));
            }
        }
        return text.toString();
    }

    /** Short runs of ASCII characters, as in source code, with a rare piece of any other kind. */
    String ascii(int runs) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < runs; i++) {
            int roll = random.nextInt(100);
            String alphabet = ASCII_KINDS.get(random.nextInt(ASCII_KINDS.size()));
            text.append(roll < 3 ? text(1) : run(alphabet, roll < 70 ? 1 : random.nextInt(9)));
        }
        return text.toString();
    }

    /** One pre-token, if the alphabet's characters are of one kind. */
    String run(String alphabet, int length) {
        StringBuilder run = new StringBuilder();
        random.ints(length, 0, alphabet.length()).forEach(i -> run.append(alphabet.charAt(i)));
        return run.toString();
    }
}
