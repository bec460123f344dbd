package io.warmpath.prompt.template;

import java.util.function.Consumer;
import java.util.Map;
import java.time.ZonedDateTime;

/** A compiled chat template. */
public final class Template {
    private Template() {}

    public static Template compile(String source) {
        throw new TemplateException("templates are not implemented yet");
    }

    public void render(Map<String, ?> variables, ZonedDateTime now, Consumer<String> out) {
        out.accept(render(variables, now));
    }

    public String render(Map<String, ?> variables, ZonedDateTime now) {
        throw new TemplateException("templates are not implemented yet");
    }

    public boolean loopsOverMessageContent() {
        throw new TemplateException("templates are not implemented yet");
    }

    public boolean loopsOverContentByName() {
        throw new TemplateException("templates are not implemented yet");
    }
}
