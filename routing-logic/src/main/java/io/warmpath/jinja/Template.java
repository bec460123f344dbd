package io.warmpath.jinja;

import io.warmpath.jinja.python.Dicts;
import io.warmpath.jinja.python.Globals;
import io.warmpath.jinja.python.Limits;
import io.warmpath.jinja.python.Rendering;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.runtime.Frame;
import io.warmpath.jinja.runtime.Output;
import io.warmpath.jinja.runtime.Scope;
import io.warmpath.jinja.runtime.Statement;
import io.warmpath.jinja.syntax.ContentLoops;
import io.warmpath.jinja.syntax.StatementParser;
import java.math.BigInteger;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * A compiled Jinja chat template, which renders what Python's transformers library would. Thread-safe.
 *
 * <p>Variables hold null (None), {@link Boolean}, {@link Long}, {@link BigInteger}, {@link Double}, {@link String},
 * and {@link List}s and insertion-ordered {@link Map}s of these. They are never changed, and never read as source.
 */
public final class Template {
    /** A name that the template reads without setting it, and its value if the caller gives none. */
    private record Input(String name, int slot, Object fallback) {}

    private final Statement body;
    private final List<Input> inputs = new ArrayList<>();
    private final int frameSize;
    private final boolean loopsOverMessageContent;
    private final boolean loopsOverContentByName;

    private Template(String source) {
        Scope top = new Scope();
        ContentLoops contentLoops = new ContentLoops();
        body = StatementParser.parse(source, top, contentLoops);
        top.resolve().forEach((name, slot) -> inputs.add(new Input(name, slot, Globals.valueOf(name))));
        frameSize = top.frameSize();
        loopsOverMessageContent = contentLoops.byDataFlow();
        loopsOverContentByName = contentLoops.byName();
    }

    /**
     * Parses a template.
     *
     * @throws TemplateException naming the line and cause, if the source is not a valid template
     */
    public static Template compile(String source) {
        if (source.length() > Limits.SOURCE_CHARS) {
            throw new TemplateException("the template is longer than " + Limits.SOURCE_CHARS + " characters");
        }
        return new Template(source);
    }

    /**
     * Renders in non-empty pieces. Strings from the variables are passed on uncopied wherever they appear whole.
     *
     * @param now what {@code strftime_now} prints, in the engine's time zone
     * @throws TemplateException if the template fails or passes a limit, perhaps after some pieces were emitted
     */
    public void render(Map<String, ?> variables, ZonedDateTime now, Consumer<String> out) {
        Frame frame = new Frame(frameSize, new Rendering(now));
        for (Input input : inputs) {
            frame.slots[input.slot()] = Dicts.valueOr(variables, input.name(), input.fallback());
        }
        try {
            body.execute(frame, new Output.Pieces(out, frame.rendering));
        } catch (StackOverflowError e) {
            // Calls, syntax and values each have a depth limit, but their product can exceed a thread's stack.
            throw new TemplateException("the template recurses too deeply");
        }
    }

    /** Renders into one string. */
    public String render(Map<String, ?> variables, ZonedDateTime now) {
        StringJoiner text = new StringJoiner("");
        render(variables, now, text::add);
        return text.toString();
    }

    /** Whether vLLM would give this template content as a list of parts, its "openai" format. */
    public boolean loopsOverMessageContent() {
        return loopsOverMessageContent;
    }

    /** Whether a loop runs over the content of {@code message}, {@code msg} or {@code m}, which SGLang looks for. */
    public boolean loopsOverContentByName() {
        return loopsOverContentByName;
    }
}
