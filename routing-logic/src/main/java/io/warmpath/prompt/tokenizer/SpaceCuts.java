package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.BitSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where text for a SentencePiece-style BPE model may be cut. Such a model sees spaces as "▁" and merges across the
 * whole text. A merge only makes tokens of the vocabulary, so none can join a space to a character that no token has
 * before a "▁".
 */
final class SpaceCuts {
    private static final String MARKER = "▁";

    /** The code points after which a space starts a new token. */
    private final BitSet safeBefore;

    private final boolean restoresSpace;

    private SpaceCuts(BitSet safeBefore, boolean restoresSpace) {
        this.safeBefore = safeBefore;
        this.restoresSpace = restoresSpace;
    }

    /** No cuts, unless the pipeline does nothing but mark spaces. */
    static SpaceCuts of(TokenizerFile file, Pipeline pipeline) {
        String steps = Stream.concat(pipeline.normalizers().stream(), pipeline.preTokenizers().stream())
                .map(SpaceCuts::describe)
                .collect(Collectors.joining(" "));
        boolean provable = Set.of("metaspace", "replace", "replace split", "prepend replace")
                        .contains(steps)
                && pipeline.isPlainBpe(file)
                && !pipeline.ignoresMerges()
                && file.vocabulary().containsKey(MARKER)
                && pipeline.addedTokens().stream().noneMatch(token -> token.normalized() || token.singleWord());
        return provable
                ? new SpaceCuts(safeCodePoints(file.vocabulary().keySet()), steps.startsWith("prepend"))
                : new SpaceCuts(new BitSet(), false);
    }

    boolean exist() {
        return !safeBefore.isEmpty();
    }

    /** Whether the pipeline puts a marker before any text, so that the space at a cut must be left out. */
    boolean restoresSpace() {
        return restoresSpace;
    }

    boolean allows(byte[] text, int from, int at, int to) {
        // A space alone would be left out, and nothing is put before an empty text.
        if (text[at] != ' ' || at + 1 == to) {
            return false;
        }
        int width = CharClasses.width(CharClasses.before(text, from, at));
        return safeBefore.get(CharClasses.codePoint(text, at - width, width));
    }

    private static BitSet safeCodePoints(Set<String> vocabulary) {
        BitSet tokens = new BitSet();
        BitSet joined = new BitSet();
        joined.set(' ');
        for (String token : vocabulary) {
            if (token.codePointCount(0, token.length()) == 1) {
                tokens.set(token.codePointAt(0));
            }
            for (int i = token.indexOf(MARKER, 1); i > 0; i = token.indexOf(MARKER, i + 1)) {
                joined.set(token.codePointBefore(i));
            }
        }
        tokens.andNot(joined);
        return tokens;
    }

    private static String describe(JsonNode step) {
        boolean onSpaces = step.at("/pattern/String").asText().equals(" ");
        return switch (step.path("type").asText()) {
            case "Metaspace" -> step.path("replacement").asText().equals(MARKER) ? "metaspace" : "other";
            case "Prepend" -> step.path("prepend").asText().equals(MARKER) ? "prepend" : "other";
            case "Replace" -> onSpaces && step.path("content").asText().equals(MARKER) ? "replace" : "other";
            case "Split" -> onSpaces && !step.path("invert").asBoolean() ? "split" : "other";
            default -> "other";
        };
    }
}
