package io.warmpath.engine.sglang;

import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ChatTemplate;
import io.warmpath.prompt.render.ChatTemplates;
import io.warmpath.prompt.render.KimiTools;
import io.warmpath.prompt.render.Media;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.render.PromptPlan;
import io.warmpath.prompt.render.PromptRenderer;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.render.Sequence;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prompts as SGLang 1.0 builds them. */
final class SglangRenderer implements PromptRenderer {
    /** Text before an image can depend on it in these models. */
    private static final Pattern NOT_CAUSAL_IN_IMAGES = Pattern.compile("Mllama|MossVL");

    private final ChatTemplates templates;
    private final Map<String, String> specialTokens;
    private final Map<String, Object> defaultKwargs;
    private final @Nullable ChatTemplate served;
    private final boolean parsesReasoning;
    private final boolean takesParts;
    private final boolean hasLowEffortSwitch;
    private final boolean causalInImages;
    private final KimiTools kimiTools;

    SglangRenderer(ModelDescription model, Map<String, Object> defaultKwargs, boolean parsesReasoning) {
        this.parsesReasoning = parsesReasoning;
        this.templates = model.templates();
        this.specialTokens = model.specialTokens();
        this.causalInImages = !NOT_CAUSAL_IN_IMAGES
                .matcher(model.config().list("architectures").toString())
                .find();
        this.kimiTools = model.kimiTools();
        this.defaultKwargs = defaultKwargs;
        this.served = chosenAtStartUp(templates);
        this.takesParts = served != null
                && (Stream.of("image", "audio", "video", "vision").anyMatch(served::mentions)
                        || served.loopsOverContentByName());
        // How SGLang recognises the Nemotron templates.
        this.hasLowEffortSwitch =
                served != null && served.mentions("low_effort") && served.mentions("truncate_history_thinking");
    }

    private static @Nullable ChatTemplate chosenAtStartUp(ChatTemplates templates) {
        if (templates.override != null) {
            String source = templates.override.source();
            return templates.compile(
                    source.replaceAll("\\A\\n+|(?<!\\n)\\n+\\z", "").replace("\\n", "\n"));
        }
        return templates.processors != null || templates.named.isEmpty()
                ? templates.processors
                : templates.named.values().iterator().next();
    }

    private ChatTemplate served() {
        return ChatTemplates.required(served);
    }

    @Override
    public PromptPlan plan(RequestFormat format, JsonObject body) {
        PromptPlan plan = switch (format) {
            case CHAT -> chat(body, true);
            case COMPLETIONS -> bare(body, "prompt");
            case EMBEDDINGS -> bare(body, "input");
            case RESPONSES ->
                chat(SglangResponses.toChat(body, served().showsLaterSystemMessage()), false)
                        .wholeOnlyIf(!body.has("previous_response_id"));
            case MESSAGES -> chat(SglangAnthropic.toChat(body, served(), parsesReasoning), true);
            case GENERATE ->
                body.has("input_ids")
                        ? bare(body, "input_ids")
                                .wholeOnlyIf(Media.besidePrompt(body).isEmpty())
                        : bare(body, "text");
        };
        boolean inSession = format != RequestFormat.MESSAGES && (body.has("session_id") || body.has("session_params"));
        return plan.saltingWithMediaIf(inSession || !causalInImages);
    }

    private PromptPlan chat(JsonObject body, boolean validated) {
        if (body.has("input_ids")) {
            return PromptPlan.of(Sequence.ids(body.list("input_ids")));
        }
        ChatTemplate served = served();
        JsonObject variables = variables(body);
        if (hasLowEffortSwitch && "low".equals(variables.get("reasoning_effort"))) {
            variables.putIfAbsent("low_effort", true);
        }
        ChatTemplate template = variables.get("chat_template") instanceof String own ? templates.compile(own) : served;
        Sequence.Text text = (media, now, out) -> {
            List<JsonObject> messages = new SglangConversation(takesParts, media).of(body);
            String continuation = takeFinalAssistantText(messages, body.flag("continue_final_message", false));
            List<JsonObject> tools = SglangTools.shown(body, validated);
            try {
                template.render(messages, kimiTools.prepare(variables.with("tools", tools)), now, out::append);
            } catch (TemplateException e) {
                if (tools == null) {
                    throw e;
                }
                // Some templates want each tool without its wrapper.
                List<JsonObject> bare =
                        tools.stream().map(tool -> tool.object("function")).toList();
                out.clear();
                template.render(messages, kimiTools.prepare(variables.with("tools", bare)), now, out::append);
            }
            return continuation;
        };
        return PromptPlan.of(text);
    }

    private static PromptPlan bare(JsonObject body, String field) {
        return new PromptPlan(Sequence.of(body, field), true, null, true);
    }

    /** A final assistant text is either the start of the answer, and returned, or taken for the user's. */
    private static String takeFinalAssistantText(List<JsonObject> messages, boolean continuing) {
        JsonObject last = messages.isEmpty() ? new JsonObject() : messages.get(messages.size() - 1);
        if (Messages.hasRole(last, "assistant") && last.get("content") instanceof String text) {
            if (continuing) {
                messages.remove(messages.size() - 1);
                return text;
            } else if (!last.has("reasoning_content")) {
                messages.set(messages.size() - 1, Messages.of("user", text));
            }
        }
        return "";
    }

    private JsonObject variables(JsonObject request) {
        JsonObject reasoning = request.object("reasoning");
        JsonObject thinking = request.object("thinking");
        Object effort = Stream.of(
                        thinking.get("effort"),
                        reasoning.get("effort"),
                        reasoning.get("reasoning_effort"),
                        request.get("reasoning_effort"))
                .filter(Objects::nonNull)
                .map(level -> "off".equals(level) ? "none" : level)
                .findFirst()
                .orElse(null);
        Boolean thinks = null;
        if (thinking.has("type")) {
            thinks = !Messages.hasType(thinking, "disabled");
        } else if (effort != null) {
            thinks = !effort.equals("none");
        } else if (request.get("thinking") instanceof JsonObject
                || reasoning.flag("enabled", reasoning.flag("enable", false))) {
            thinks = true;
        }

        JsonObject variables = new JsonObject();
        variables.putAll(specialTokens);
        variables.withOptional("reasoning_effort", effort).putAll(defaultKwargs);
        variables.withOptional("thinking", thinks).withOptional("enable_thinking", thinks);
        request.object("chat_template_kwargs").forEach((name, value) -> {
            if (value != null || !name.equals("reasoning_effort")) {
                variables.put(name, value);
            }
        });
        return variables.with("add_generation_prompt", true);
    }
}
