package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.CharClasses.NFC_ACTIVE;
import static io.warmpath.prompt.tokenizer.CharClasses.NFC_BASE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.text.Normalizer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * NFC as the Hugging Face library applies it. Its tables are older than the JDK's, so the JDK is given only the
 * characters that the library would touch. Unicode guarantees that their normal forms never change.
 */
final class Nfc {
    /** The JDK orders a run of combining marks in quadratic time. */
    static final int MAX_RUN_BYTES = 4096;

    private Nfc() {}

    /** The first character that NFC might change, or {@code to}. */
    static int firstActive(byte[] text, int from, int to) {
        return CharClasses.firstWide(text, from, to, NFC_ACTIVE);
    }

    /** The normal form, or null when out of time or at a run longer than {@link #MAX_RUN_BYTES}. */
    static byte @Nullable [] normalize(byte[] text, int from, int to, BooleanSupplier outOfTime) {
        ByteArrayOutputStream normal = new ByteArrayOutputStream(to - from);
        int copied = from;
        for (int run = firstActive(text, from, to); run < to; run = firstActive(text, copied, to)) {
            int end = CharClasses.skip(text, run, to, NFC_ACTIVE);
            if (end - run > MAX_RUN_BYTES || outOfTime.getAsBoolean()) {
                return null;
            }
            int previous = CharClasses.before(text, copied, run);
            int start = (previous & NFC_BASE) != 0 ? run - CharClasses.width(previous) : run;
            normal.write(text, copied, start - copied);
            normal.writeBytes(of(new String(text, start, end - start, UTF_8)));
            copied = end;
        }
        normal.write(text, copied, to - copied);
        return normal.toByteArray();
    }

    private static byte[] of(String run) {
        return Normalizer.normalize(run, Normalizer.Form.NFC).getBytes(UTF_8);
    }
}
