package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The ids that go around a text when special tokens are asked for. */
final class PostProcessor {
    final List<Integer> prefix = new ArrayList<>();
    final List<Integer> suffix = new ArrayList<>();

    private PostProcessor() {}

    static PostProcessor of(TokenizerFile file) throws IOException {
        PostProcessor processor = new PostProcessor();
        for (JsonNode step : Pipeline.steps(file.entry("post_processor"), "processors")) {
            String type = step.path("type").asText();
            switch (type) {
                case "ByteLevel" -> {}
                case "TemplateProcessing" -> processor.wrapInTemplate(step, file);
                case "BertProcessing", "RobertaProcessing" -> {
                    processor.prefix.add(0, id(step.at("/cls/1"), file));
                    processor.suffix.add(id(step.at("/sep/1"), file));
                }
                default -> throw file.fault("post_processor has the unknown type \"" + type + "\"");
            }
        }
        return processor;
    }

    private void wrapInTemplate(JsonNode template, TokenizerFile file) throws IOException {
        List<Integer> before = new ArrayList<>();
        int texts = 0;
        for (JsonNode piece : template.path("single")) {
            if (piece.has("Sequence")) {
                texts++;
                continue;
            }
            String name = piece.at("/SpecialToken/id").asText();
            JsonNode ids = template.path("special_tokens").path(name).path("ids");
            if (!ids.isArray()) {
                throw file.fault("post_processor gives no ids for \"" + name + "\"");
            }
            for (JsonNode id : ids) {
                (texts == 0 ? before : suffix).add(id(id, file));
            }
        }
        if (texts != 1) {
            throw file.fault("post_processor's template must hold the text exactly once");
        }
        prefix.addAll(0, before);
    }

    private static int id(JsonNode id, TokenizerFile file) throws IOException {
        if (!id.isInt() || id.intValue() < 0) {
            throw file.fault("post_processor has an id that is not a whole number of 0 or more");
        }
        return id.intValue();
    }
}
