package io.warmpath.stages;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.prompt.tokenizer.TokenBuffer;
import io.warmpath.prompt.tokenizer.Tokenizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Prints megabytes a second on text that a tokenizer has not seen. Arguments: its folder, then text files.
 *
 * <p>In each round a new tokenizer reads a file's first half, and is timed on the second, in documents of 50,000
 * characters. The median of the later rounds counts, as the first compile the code.
 */
public final class ColdTokenizing {
    private static final int DOCUMENT_CHARACTERS = 50_000;
    private static final int ROUNDS = 5;

    private ColdTokenizing() {}

    public static void main(String[] arguments) throws IOException {
        for (String file : List.of(arguments).subList(1, arguments.length)) {
            int[] text = Files.readString(Path.of(file)).codePoints().toArray();
            List<byte[]> documents = IntStream.range(0, text.length / DOCUMENT_CHARACTERS)
                    .mapToObj(i -> new String(text, i * DOCUMENT_CHARACTERS, DOCUMENT_CHARACTERS).getBytes(UTF_8))
                    .toList();
            List<byte[]> timed = documents.subList(documents.size() / 2, documents.size());
            double[] speeds = new double[ROUNDS];
            long tokens = 0;
            for (int round = 0; round < ROUNDS; round++) {
                Tokenizer tokenizer =
                        Tokenizer.load(Path.of(arguments[0]), new SegmentCache(0, new SplittableRandom(1)));
                encode(tokenizer, documents.subList(0, documents.size() / 2));
                long start = System.nanoTime();
                tokens = encode(tokenizer, timed);
                speeds[round] = 1e3
                        * timed.stream().mapToInt(document -> document.length).sum()
                        / (double) (System.nanoTime() - start);
            }
            Arrays.sort(speeds, 2, ROUNDS);
            System.out.printf(
                    Locale.ROOT,
                    "warmpath %s: %.1f MB/s, %d tokens%n",
                    Path.of(file).getFileName(),
                    speeds[3],
                    tokens);
        }
    }

    private static long encode(Tokenizer tokenizer, List<byte[]> documents) {
        long tokens = 0;
        for (byte[] document : documents) {
            TokenBuffer out = new TokenBuffer(0);
            tokenizer.encode(document, 0, document.length, false, out, () -> false);
            tokens += out.size();
        }
        return tokens;
    }
}
