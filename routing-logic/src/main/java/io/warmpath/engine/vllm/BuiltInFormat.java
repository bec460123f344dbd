package io.warmpath.engine.vllm;

import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.render.Sequence;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A model family whose prompts vLLM writes in code, whatever its chat template says. Implementations have no state. */
interface BuiltInFormat {
    /** Null for a model that has a template, or code that we lack. */
    static @Nullable BuiltInFormat of(ModelDescription model) {
        List<?> architectures = model.config().list("architectures");
        BuiltInFormat format;
        if ("gpt_oss".equals(model.config().get("model_type"))) {
            format = new Harmony();
        } else if (architectures.contains("DeepseekV32ForCausalLM")) {
            format = new DeepSeekV32();
        } else if (architectures.contains("DeepseekV4ForCausalLM")
                || architectures.contains("DeepseekV4ForConditionalGeneration")) {
            format = new DeepSeekV4(false);
        } else if (architectures.contains("DeepseekV41ForCausalLM")) {
            format = new DeepSeekV4(true);
        } else if (Mistral.VERSIONS.contains(model.tekkenVersion())) {
            format = new Mistral(model.tekken(), model.isToken().test("[THINK]"));
        } else {
            return null;
        }
        String separator = format.separator();
        return model.templates().override == null
                        && (separator == null || model.isToken().test(separator))
                ? format
                : null;
    }

    /**
     * Writes a chat request's prompt.
     *
     * @param variables what a template would get, with the tools as vLLM lists them
     * @param validated whether the messages pass through the chat schema
     */
    Sequence.Text chat(JsonObject request, JsonObject variables, boolean validated);

    /** Null if {@code /v1/responses} is first converted to a chat. */
    default Sequence.@Nullable Text responses(JsonObject body) {
        return null;
    }

    /** What a completion's prompt becomes before it is tokenized. */
    default String completion(String prompt) {
        return prompt;
    }

    /** See {@link PromptPlan#separator}. Null if the whole prompt is tokenized at once. */
    default @Nullable String separator() {
        return null;
    }
}
