package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.JsonFiles.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The general path: any pipeline, run by the Hugging Face library. */
final class GeneralEncoder implements SegmentEncoder {
    /** A call into the library cannot be interrupted, and takes about a second and 200 MB for this much. */
    static final int MAX_SEGMENT_BYTES = 1 << 20;

    private final NativeTokenizer atStart;
    private final NativeTokenizer elsewhere;

    GeneralEncoder(TokenizerFile file, Pipeline pipeline) throws IOException {
        rejectWhatWouldCrash(file, pipeline);

        atStart = create(file, pipeline, pipeline.preTokenizers());
        List<JsonNode> laterSteps = pipeline.preTokenizers().stream()
                .map(GeneralEncoder::awayFromStart)
                .toList();
        elsewhere = laterSteps.equals(pipeline.preTokenizers()) ? atStart : create(file, pipeline, laterSteps);
    }

    @Override
    public boolean encode(
            byte[] text, int from, int to, Position position, TokenBuffer out, BooleanSupplier outOfTime) {
        if (to - from > MAX_SEGMENT_BYTES) {
            return false;
        }

        NativeTokenizer library = position == Position.START_OF_TEXT ? atStart : elsewhere;
        return library.encode(new String(text, from, to - from, UTF_8), out);
    }

    @Override
    public boolean canCut(byte[] text, int from, int at, int to) {
        return false;
    }

    @Override
    public boolean hasCuts() {
        return false;
    }

    @Override
    public boolean dependsOnPosition() {
        return !elsewhere.equals(atStart);
    }

    @Override
    public int minCachedBytes() {
        return 1;
    }

    /** The library panics at some faults instead of reporting them, and a panic ends the whole process. */
    private static void rejectWhatWouldCrash(TokenizerFile file, Pipeline pipeline) throws IOException {
        if (pipeline.isPlainBpe(file)) {
            file.merges();
        }
        for (JsonNode step : pipeline.normalizers()) {
            if (Pipeline.hasType(step, "Precompiled") && !isCharsMap(step.path("precompiled_charsmap"))) {
                throw file.fault("the normalizer's precompiled_charsmap is missing or damaged");
            }
        }
    }

    /** Base64 of a trie's size in bytes, the trie, and UTF-8 replacements. */
    private static boolean isCharsMap(JsonNode encoded) {
        try {
            ByteBuffer map = ByteBuffer.wrap(Base64.getDecoder().decode(encoded.asText("")));
            int trieBytes = map.order(ByteOrder.LITTLE_ENDIAN).getInt();
            UTF_8.newDecoder().decode(map.position(Integer.BYTES + trieBytes));
            return trieBytes > 0;
        } catch (IllegalArgumentException | BufferUnderflowException | CharacterCodingException e) {
            return false;
        }
    }

    /** The library takes every segment for the start of a text, so it must be told not to mark the later ones. */
    private static JsonNode awayFromStart(JsonNode step) {
        return step.path("prepend_scheme").asText().equals("first")
                ? ((ObjectNode) step).deepCopy().put("prepend_scheme", "never")
                : step;
    }

    /** Leaves out truncation and padding, which engines turn off, and the post-processor, which is applied in Java. */
    private static NativeTokenizer create(TokenizerFile file, Pipeline pipeline, List<JsonNode> preTokenizers)
            throws IOException {
        ObjectNode json = JSON.createObjectNode();
        json.putObject("normalizer")
                .put("type", "Sequence")
                .putArray("normalizers")
                .addAll(pipeline.normalizers());
        json.putObject("pre_tokenizer")
                .put("type", "Sequence")
                .putArray("pretokenizers")
                .addAll(preTokenizers);
        ObjectNode model = json.putObject("model").setAll((ObjectNode) pipeline.model());
        model.putRawValue("vocab", new RawValue(file.vocabularyJson()));
        if (file.hasMerges()) {
            model.putRawValue("merges", new RawValue(file.mergesJson()));
        }
        for (AddedToken token : pipeline.addedTokens()) {
            json.withArrayProperty("added_tokens")
                    .addObject()
                    .put("id", token.id())
                    .put("content", token.content())
                    .put("single_word", token.singleWord())
                    .put("lstrip", token.lstrip())
                    .put("rstrip", token.rstrip())
                    .put("normalized", token.normalized())
                    .put("special", false);
        }
        try {
            return new NativeTokenizer(JSON.writeValueAsString(json));
        } catch (IOException e) {
            throw file.fault(String.valueOf(e.getMessage()));
        }
    }
}
