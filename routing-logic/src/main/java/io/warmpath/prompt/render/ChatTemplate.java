package io.warmpath.prompt.render;

import io.warmpath.jinja.Template;
import io.warmpath.jinja.python.Strings;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.json.JsonObject;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A compiled chat template, with what the engines conclude from it. Thread-safe. */
public final class ChatTemplate {
    private static final String CONTINUATION_TAG = "CONTINUE_FINAL_MESSAGE_TAG";
    /** How far before the tag the final text may end. Searching everywhere could take quadratic time. */
    private static final int CONTINUATION_SLACK_CHARS = 32;

    private static final String PROBE_TEXT = "text-of-a-later-system-message";
    private static final Pattern GENERATION_TAG = Pattern.compile("\\{%[-+]?\\s*generation\\b");

    private final String source;
    private final Template template;
    private final boolean knowsDeveloperRole;
    private final @Nullable String withLaterSystemMessage;

    /** @throws TemplateException if the source is not a valid template */
    public ChatTemplate(String source) {
        this.source = source;
        this.template = Template.compile(source);
        this.knowsDeveloperRole = mentions("\"developer\"") || mentions("'developer'");
        this.withLaterSystemMessage = probeLaterSystemMessage(source);
    }

    /** Both engines probe in plain Jinja, without transformers' variables, clock or generation tag. */
    private static @Nullable String probeLaterSystemMessage(String source) {
        if (GENERATION_TAG.matcher(source).find()) {
            return null;
        }
        List<JsonObject> messages = List.of(
                Messages.of("system", "t"),
                Messages.of("user", "t"),
                Messages.of("system", PROBE_TEXT),
                Messages.of("user", "t"));
        try {
            return Template.compile(source.replace("strftime_now", "undefined_strftime_now"))
                    .render(
                            Map.of("messages", messages, "add_generation_prompt", false),
                            Instant.EPOCH.atZone(ZoneOffset.UTC));
        } catch (TemplateException e) {
            return null;
        }
    }

    public String source() {
        return source;
    }

    public boolean mentions(String word) {
        return source.contains(word);
    }

    public boolean loopsOverMessageContent() {
        return template.loopsOverMessageContent();
    }

    public boolean loopsOverContentByName() {
        return template.loopsOverContentByName();
    }

    public boolean knowsDeveloperRole() {
        return knowsDeveloperRole;
    }

    /** Whether a system message in the middle of a conversation renders without an error. */
    public boolean toleratesLaterSystemMessage() {
        return withLaterSystemMessage != null;
    }

    /** Whether the text of that system message also appears in the prompt. */
    public boolean showsLaterSystemMessage() {
        return withLaterSystemMessage != null && withLaterSystemMessage.contains(PROBE_TEXT);
    }

    /** Renders as transformers' {@code apply_chat_template} does. Adds the messages to the variables. */
    public void render(List<JsonObject> messages, JsonObject variables, ZonedDateTime now, Consumer<String> out) {
        if (messages.isEmpty()) {
            throw new RejectedRequestException("the conversation has no messages");
        }
        variables.putIfAbsent("tools", null);
        variables.putIfAbsent("documents", null);
        boolean continuing = variables.flag("continue_final_message", false);
        JsonObject visible = variables.copy().with("messages", messages);
        visible.remove("continue_final_message");
        if (!continuing) {
            template.render(visible, now, out);
        } else if (variables.flag("add_generation_prompt", false)) {
            throw new RejectedRequestException("continue_final_message needs add_generation_prompt to be false");
        } else {
            out.accept(renderUpToFinalText(messages, visible, now));
        }
    }

    /** Tags the end of the final text, renders, and cuts at the tag. The space after it reveals trimming. */
    private String renderUpToFinalText(List<JsonObject> messages, JsonObject variables, ZonedDateTime now) {
        JsonObject last = messages.get(messages.size() - 1);
        List<JsonObject> parts = new ArrayList<>(Messages.parts(last, "content"));
        int index = parts.size() - 1;
        while (index >= 0 && parts.get(index).string("text") == null) {
            index--;
        }
        if (index < 0) {
            throw new RejectedRequestException("continue_final_message is set, but the final message has no text");
        }
        String text = parts.get(index).string("text", "");
        String tagged = text + CONTINUATION_TAG + " ";
        parts.set(index, parts.get(index).copy().with("text", tagged));
        List<JsonObject> conversation = new ArrayList<>(messages.subList(0, messages.size() - 1));
        conversation.add(last.copy().with("content", last.get("content") instanceof String ? tagged : parts));

        String rendered = template.render(variables.with("messages", conversation), now);
        int tag = rendered.lastIndexOf(CONTINUATION_TAG);
        String trimmed = Strings.strip(rendered.substring(0, Math.max(tag, 0)), null, false, true);
        String wanted = Strings.strip(text);
        if (tag < 0 || trimmed.indexOf(wanted, trimmed.length() - wanted.length() - CONTINUATION_SLACK_CHARS) < 0) {
            throw new RejectedRequestException("continue_final_message is set, but the template drops the final text");
        }
        return rendered.startsWith(" ", tag + CONTINUATION_TAG.length()) ? rendered.substring(0, tag) : trimmed;
    }
}
