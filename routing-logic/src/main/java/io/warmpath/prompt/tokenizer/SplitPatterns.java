package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The pre-tokenizers that have a {@link Scanner}. Recognition is exact: one changed character is another pattern. */
final class SplitPatterns {
    private static final String CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
    private static final String LEAD = "[^\\r\\n\\p{L}\\p{N}]?";
    private static final String SPACES = "|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";
    private static final String SYMBOLS = "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*";
    private static final String SYMBOLS_AND_SLASHES = "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*";
    private static final String UPPER = "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]";
    private static final String LOWER = "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]";
    private static final String LOWER_WORD = LEAD + UPPER + "*" + LOWER + "+";
    private static final String UPPER_WORD = LEAD + UPPER + "+" + LOWER + "*";

    static final String GPT_2 = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";
    static final String LLAMA_3 = CONTRACTION + "|" + LEAD + "\\p{L}+|\\p{N}{1,3}" + SYMBOLS + SPACES;
    static final String QWEN_2 = CONTRACTION + "|" + LEAD + "\\p{L}+|\\p{N}" + SYMBOLS + SPACES;
    static final String QWEN_3_5 =
            CONTRACTION + "|" + LEAD + "[\\p{L}\\p{M}]+|\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*" + SPACES;
    static final String GPT_OSS =
            LOWER_WORD + CONTRACTION + "?|" + UPPER_WORD + CONTRACTION + "?|\\p{N}{1,3}" + SYMBOLS_AND_SLASHES + SPACES;
    static final String TEKKEN = LOWER_WORD + "|" + UPPER_WORD + "|\\p{N}" + SYMBOLS_AND_SLASHES + SPACES;
    static final String KIMI = "[\\p{Han}]+|"
            + (LOWER_WORD + CONTRACTION + "?|" + UPPER_WORD + CONTRACTION + "?")
                    .replace("\\p{M}]", "\\p{M}&&[^\\p{Han}]]")
            + "|\\p{N}{1,3}" + SYMBOLS + SPACES;
    static final List<String> DEEPSEEK = List.of(
            "\\p{N}{1,3}",
            "[一-龥\u3040-ゟ゠-ヿ]+",
            "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
                    + "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+");

    /** Stands for the Digits step. It is not a valid expression, so no Split step can be mistaken for it. */
    private static final String EACH_DIGIT = "(digit";

    static final Map<List<String>, Scanner> SCANNERS = Map.of(
            List.of(GPT_2),
            new Scanner.Gpt2(false),
            List.of(EACH_DIGIT, GPT_2),
            new Scanner.Gpt2(true),
            List.of(LLAMA_3),
            new Scanner.Llama3(3, false),
            List.of(QWEN_2),
            new Scanner.Llama3(1, false),
            List.of(QWEN_3_5),
            new Scanner.Llama3(1, true),
            List.of(GPT_OSS),
            new Scanner.GptOss(3, true),
            List.of(TEKKEN),
            new Scanner.GptOss(1, false),
            List.of(KIMI),
            new KimiScanner(),
            DEEPSEEK,
            new DeepSeekScanner());

    private SplitPatterns() {}

    /** The scanner that equals these pre-tokenizer steps, if there is one. */
    static @Nullable Scanner scannerFor(List<JsonNode> steps) {
        if (steps.isEmpty()) {
            return null;
        }
        JsonNode last = steps.get(steps.size() - 1);
        if (!Pipeline.hasType(last, "ByteLevel")
                || last.path("add_prefix_space").asBoolean(true)) {
            return null;
        }
        List<String> patterns = new ArrayList<>();
        for (JsonNode step : steps.subList(0, steps.size() - 1)) {
            if (Pipeline.hasType(step, "Digits")
                    && step.path("individual_digits").asBoolean()) {
                patterns.add(EACH_DIGIT);
            } else if (Pipeline.hasType(step, "Split") && keepsEachMatch(step, steps.size() == 2)) {
                patterns.add(step.at("/pattern/Regex").asText());
            } else {
                return null;
            }
        }
        if (last.path("use_regex").asBoolean(true)) {
            patterns.add(GPT_2);
        }
        return SCANNERS.get(patterns);
    }

    /** Each pattern known to stand alone matches all text, so removing what it does not match removes nothing. */
    private static boolean keepsEachMatch(JsonNode split, boolean alone) {
        String behavior = split.path("behavior").asText();
        return split.path("invert").asBoolean() ? alone && behavior.equals("Removed") : behavior.equals("Isolated");
    }
}
