package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A window cuts where its scanner does. {@link AutoTokenizerAgreementTest} holds the scanners to the library. */
class AsciiWindowTest {
    private static final String ONE_OF_EACH_KIND = "sS0 \t\n./'";
    private static final int EXHAUSTIVE_LENGTH = 6;

    static Collection<Scanner> scanners() {
        return SplitPatterns.SCANNERS.values();
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("scanners")
    void onEveryShortText(Scanner scanner) {
        int kinds = ONE_OF_EACH_KIND.length();
        int texts = (int) Math.pow(kinds, EXHAUSTIVE_LENGTH);
        byte[] text = new byte[EXHAUSTIVE_LENGTH];
        int[] bounds = new int[text.length + 1];
        for (int number = 0; number < texts; number++) {
            for (int i = 0, rest = number; i < text.length; i++, rest /= kinds) {
                text[i] = (byte) ONE_OF_EACH_KIND.charAt(rest % kinds);
            }
            assertSameCuts(scanner, text, bounds);
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("scanners")
    void onLongTextsInBatchesOfAnySize(Scanner scanner) {
        RandomText random = new RandomText(1, List.of());
        for (int i = 0; i < 3000; i++) {
            String text = random.ascii(150) + random.text(30) + random.run(" \t\n", 9) + random.run("./\n", 9);
            assertSameCuts(scanner, text.getBytes(UTF_8), new int[2 + i % 300]);
        }
    }

    private static void assertSameCuts(Scanner scanner, byte[] unpadded, int[] bounds) {
        // A window is read only where the array is long enough.
        byte[] text = Arrays.copyOf(unpadded, unpadded.length + AsciiWindow.BYTES);
        Arrays.fill(text, unpadded.length, text.length, (byte) 's');
        for (int start = 0; start < unpadded.length; ) {
            int count = scanner.scan(text, start, unpadded.length, bounds);
            for (int i = 1; i <= count; i++) {
                start = scanner.end(text, start, unpadded.length);
                if (bounds[i] != start) {
                    fail("cut at %d instead of %d in \"%s\"", bounds[i], start, new String(unpadded, UTF_8));
                }
            }
        }
    }
}
