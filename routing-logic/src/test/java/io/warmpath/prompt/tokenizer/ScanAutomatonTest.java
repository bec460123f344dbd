package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;

import java.util.Collection;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The table cuts where its scanner does. {@link AutoTokenizerAgreementTest} holds the scanners to the library. */
class ScanAutomatonTest {
    private static final String ONE_OF_EACH_KIND = "sS0 \t\n./'";
    private static final int EXHAUSTIVE_LENGTH = 6;

    static Collection<Scanner> scanners() {
        return SplitPatterns.SCANNERS.values();
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("scanners")
    void onEveryShortText(Scanner scanner) {
        ScanAutomaton automaton = new ScanAutomaton(scanner);
        int kinds = ONE_OF_EACH_KIND.length();
        int texts = (int) Math.pow(kinds, EXHAUSTIVE_LENGTH);
        byte[] text = new byte[EXHAUSTIVE_LENGTH];
        int[] bounds = new int[text.length + 1];
        for (int number = 0; number < texts; number++) {
            for (int i = 0, rest = number; i < text.length; i++, rest /= kinds) {
                text[i] = (byte) ONE_OF_EACH_KIND.charAt(rest % kinds);
            }
            assertSameCuts(scanner, automaton, text, bounds);
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("scanners")
    void onLongTextsInBatchesOfAnySize(Scanner scanner) {
        ScanAutomaton automaton = new ScanAutomaton(scanner);
        RandomText random = new RandomText(1, List.of());
        for (int i = 0; i < 3000; i++) {
            String text = random.ascii(150) + random.text(30) + random.run(" \t\n", 9) + random.run("./\n", 9);
            assertSameCuts(scanner, automaton, text.getBytes(UTF_8), new int[2 + i % 300]);
        }
    }

    private static void assertSameCuts(Scanner scanner, ScanAutomaton automaton, byte[] text, int[] bounds) {
        for (int start = 0; start < text.length; ) {
            int count = automaton.scan(text, start, text.length, bounds);
            for (int i = 1; i <= count; i++) {
                start = scanner.end(text, start, text.length);
                if (bounds[i] != start) {
                    fail("cut at %d instead of %d in \"%s\"", bounds[i], start, new String(text, UTF_8));
                }
            }
        }
    }
}
