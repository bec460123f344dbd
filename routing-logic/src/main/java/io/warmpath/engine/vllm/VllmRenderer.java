package io.warmpath.engine.vllm;

import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.ChatTemplate;
import io.warmpath.prompt.render.ChatTemplates;
import io.warmpath.prompt.render.KimiTools;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.Messages;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.render.PromptPlan;
import io.warmpath.prompt.render.PromptPlan.Truncation;
import io.warmpath.prompt.render.PromptRenderer;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.render.Sequence;
import io.warmpath.prompt.render.Utf8Buffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prompts as vLLM 0.32 builds them. */
final class VllmRenderer implements PromptRenderer {
    private static final List<String> ANTHROPIC_EFFORTS = List.of("low", "medium", "high", "xhigh", "max");

    private final ChatTemplates templates;
    private final @Nullable BuiltInFormat builtIn;
    private final KimiTools kimiTools;
    private final JsonObject defaults;
    private volatile @Nullable String effortWithoutThinking;

    VllmRenderer(ModelDescription model, Map<String, Object> defaultKwargs) {
        this.templates = model.templates();
        this.builtIn = BuiltInFormat.of(model);
        this.kimiTools = model.kimiTools();
        this.defaults = new JsonObject();
        defaults.putAll(model.specialTokens());
        defaults.putAll(defaultKwargs);
    }

    @Override
    public PromptPlan plan(RequestFormat format, JsonObject body) {
        PromptPlan plan = switch (format) {
            case CHAT -> chat(body);
            case COMPLETIONS -> completions(body);
            case EMBEDDINGS -> embeddings(body);
            case RESPONSES -> responses(body);
            case MESSAGES -> messages(body);
            case GENERATE -> throw new RejectedRequestException("vLLM does not serve /generate");
        };
        return builtIn == null ? plan : plan.separatedBy(builtIn.separator());
    }

    private PromptPlan chat(JsonObject body) {
        List<?> reusedIds = body.object("kv_transfer_params").list("prompt_token_ids");
        if (!reusedIds.isEmpty() && !body.flag("echo", false) && !VllmConversation.hasMedia(body)) {
            return PromptPlan.of(Sequence.ids(reusedIds));
        }
        Sequence text = conversation(body, body.flag("add_generation_prompt", true), true);
        return new PromptPlan(List.of(text), body.flag("add_special_tokens", false), truncation(body, true), true);
    }

    private PromptPlan completions(JsonObject body) {
        if (body.has("prompt_embeds") || body.has("suffix")) {
            throw new RejectedRequestException("only the engine knows the tokens of prompt_embeds or a suffix");
        }
        JsonObject prepared = builtIn != null && body.get("prompt") instanceof String prompt
                ? body.copy().with("prompt", builtIn.completion(prompt))
                : body;
        return new PromptPlan(
                Sequence.of(prepared, "prompt"), body.flag("add_special_tokens", true), truncation(body, true), true);
    }

    private PromptPlan embeddings(JsonObject body) {
        boolean chat = body.has("messages");
        List<Sequence> sequences = chat
                ? List.of(conversation(body, body.flag("add_generation_prompt", false), true))
                : Sequence.of(body, "input");
        return new PromptPlan(sequences, body.flag("add_special_tokens", !chat), truncation(body, false), true);
    }

    private PromptPlan responses(JsonObject body) {
        Sequence text = builtIn == null ? null : builtIn.responses(body);
        boolean addsSpecialTokens = builtIn == null;
        if (text == null) {
            JsonObject chat = VllmResponses.toChat(body);
            text = conversation(chat, !chat.flag("continue_final_message", false), false);
        }
        Truncation toContext = "auto".equals(body.get("truncation")) ? new Truncation(-1, true, true) : null;
        // Unlike chat, this API lets the tokenizer add its special tokens, so some models get a second BOS.
        return new PromptPlan(List.of(text), addsSpecialTokens, toContext, !body.has("previous_response_id"));
    }

    private PromptPlan messages(JsonObject body) {
        // vLLM asks gpt-oss's template, though it does not render with it.
        boolean asksTemplate = builtIn == null || (builtIn instanceof Harmony && !templates.isEmpty());
        boolean keepsLaterSystem = asksTemplate
                && templateFor(new JsonObject(), false).toleratesLaterSystemMessage()
                && templateFor(new JsonObject(), true).toleratesLaterSystemMessage();
        JsonObject chat = VllmAnthropic.toChat(body, keepsLaterSystem);
        if (Messages.hasType(body.object("thinking"), "disabled")) {
            chat.put("reasoning_effort", effortWithoutThinking());
        }
        return chat(chat);
    }

    private ChatTemplate templateFor(JsonObject request, boolean hasTools) {
        String requested = request.string("chat_template", "");
        if (requested.isEmpty() && templates.override != null) {
            return templates.override;
        } else if (requested.isEmpty()) {
            requested = request.object("chat_template_kwargs").string("chat_template", "");
        }
        if (!requested.isEmpty()) {
            ChatTemplate named = templates.named.get(requested);
            return named != null ? named : templates.compile(requested);
        }
        ChatTemplate preferred = hasTools ? templates.named.get("tool_use") : templates.processors;
        return ChatTemplates.required(
                preferred != null ? preferred : templates.named.getOrDefault("default", templates.processors));
    }

    private Sequence.Text conversation(JsonObject request, boolean addGenerationPrompt, boolean validated) {
        JsonObject variables = variables(request, addGenerationPrompt);
        if (builtIn != null) {
            return builtIn.chat(request, variables, validated);
        }
        ChatTemplate template = templateFor(request, variables.has("tools"));
        return (media, now, out) -> {
            List<JsonObject> messages = new VllmConversation(
                            template.loopsOverMessageContent(), template.knowsDeveloperRole(), media, validated)
                    .of(request);
            template.render(messages, kimiTools.prepare(variables), now, out::append);
            return "";
        };
    }

    private JsonObject variables(JsonObject request, boolean addGenerationPrompt) {
        JsonObject kwargs = request.object("chat_template_kwargs");
        JsonObject variables = defaults.copy().withOptional("tools", request.has("tools") ? tools(request) : null);
        kwargs.forEach((name, value) -> variables.withOptional(name, "auto".equals(value) ? null : value));
        String effort = request.string("reasoning_effort");
        if (effort != null && !kwargs.containsKey("enable_thinking")) {
            variables.put("enable_thinking", !effort.equals("none"));
        }
        return variables
                .withOptional("reasoning_effort", effort)
                .withOptional("documents", request.get("documents"))
                .with("add_generation_prompt", addGenerationPrompt)
                .with("continue_final_message", request.flag("continue_final_message", false));
    }

    private static List<JsonObject> tools(JsonObject request) {
        List<JsonObject> tools = new ArrayList<>();
        for (JsonObject tool : Messages.objects(request, "tools")) {
            JsonObject given = tool.object("function");
            JsonObject function = JsonObject.of("name", Messages.required(given, "name"))
                    .with("description", given.get("description"))
                    .with("parameters", given.get("parameters"))
                    .withOptional("strict", given.get("strict"))
                    .withOptional("defer_loading", tool.get("defer_loading"))
                    .withOptional("defer_loading", given.get("defer_loading"));
            tools.add(Messages.tool(function).withOptional("defer_loading", tool.get("defer_loading")));
        }
        return tools;
    }

    private static @Nullable Truncation truncation(JsonObject body, boolean keepsTailByDefault) {
        if (!(body.get("truncate_prompt_tokens") instanceof Long limit)) {
            return null;
        }
        String side = body.string("truncation_side");
        int maxTokens = (int) Math.max(-1, Math.min(limit, Integer.MAX_VALUE));
        return new Truncation(maxTokens, side == null ? keepsTailByDefault : side.equals("left"), side == null);
    }

    /** The effort that Anthropic's disabled thinking becomes: {@code none} if the template has such a level. */
    private String effortWithoutThinking() {
        String effort = effortWithoutThinking;
        if (effort == null) {
            String none = probe("none");
            effort =
                    none == null || ANTHROPIC_EFFORTS.stream().map(this::probe).anyMatch(none::equals) ? "low" : "none";
            effortWithoutThinking = effort;
        }
        return effort;
    }

    private @Nullable String probe(String effort) {
        JsonObject request = JsonObject.of("messages", List.of(Messages.of("user", "Hi")));
        Utf8Buffer out = new Utf8Buffer(0);
        try {
            conversation(request.with("reasoning_effort", effort), true, true)
                    .write(MediaItems.asTheEngineShowsThem(), Instant.EPOCH.atZone(ZoneOffset.UTC), out);
            return out.toString();
        } catch (TemplateException | RejectedRequestException e) {
            return null;
        }
    }
}
