package io.warmpath.prompt.render;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.tokenizer.TekkenFormat;
import java.util.Map;
import java.util.function.Predicate;

/**
 * What a model's files say about how its prompts are written.
 *
 * @param specialTokens by variable name, such as {@code bos_token}
 * @param config its config.json, which must not be changed
 * @param isToken whether a text is one token
 */
public record ModelDescription(
        ChatTemplates templates,
        Map<String, String> specialTokens,
        JsonObject config,
        TekkenFormat tekken,
        KimiTools kimiTools,
        Predicate<String> isToken) {
    /** That of Mistral's format, if its vocabulary is a tekken.json; else 0. */
    public int tekkenVersion() {
        return tekken.version();
    }
}
