package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Arguments;
import io.warmpath.jinja.python.HasAttributes;
import io.warmpath.jinja.python.Invocable;
import io.warmpath.jinja.python.Printing;
import io.warmpath.jinja.python.Rendering;
import io.warmpath.jinja.python.Rope;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Tuple;
import io.warmpath.jinja.python.Undefined;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A macro, or the body of a {@code call} block, together with the variables around its definition. */
public final class Macro implements Invocable, HasAttributes, Printing.HasRepr {
    private static final Undefined NO_CALLER = new Undefined("the macro was not called by a call block");

    public record Parameter(
            Variable variable, Undefined missing, @Nullable Expression fallback) {}

    /** The last three variables are null unless the body uses them; a macro takes no such arguments otherwise. */
    public record Definition(
            @Nullable String name,
            Scope scope,
            List<Parameter> parameters,
            Statement body,
            @Nullable Variable caller,
            @Nullable Variable varargs,
            @Nullable Variable kwargs)
            implements Expression {
        @Override
        public Object evaluate(Frame frame) {
            return new Macro(this, frame);
        }
    }

    private final Definition definition;
    private final Frame enclosing;

    private Macro(Definition definition, Frame enclosing) {
        this.definition = definition;
        this.enclosing = enclosing;
    }

    @Override
    public Object invoke(Arguments arguments, Rendering rendering) {
        rendering.enterCall();
        Frame frame = new Frame(definition.scope().frameSize(), enclosing);
        definition.scope().enter(frame);
        bind(arguments, frame);
        Output.Capture capture = new Output.Capture(rendering);
        definition.body().execute(frame, capture);
        rendering.leaveCall();
        return capture.text();
    }

    private void bind(Arguments arguments, Frame frame) {
        List<Parameter> parameters = definition.parameters();
        List<?> positional = arguments.positional();
        Map<String, ?> unused =
                arguments.named().isEmpty() ? Collections.emptyMap() : new LinkedHashMap<>(arguments.named());
        for (int i = 0; i < parameters.size(); i++) {
            Variable variable = parameters.get(i).variable();
            if (i < positional.size()) {
                variable.assign(frame, positional.get(i));
            } else {
                variable.assign(
                        frame, take(unused, variable.name(), parameters.get(i).missing()));
            }
        }
        if (definition.caller() != null) {
            definition.caller().assign(frame, Objects.requireNonNullElse(unused.remove("caller"), NO_CALLER));
        }
        if (definition.kwargs() != null) {
            definition.kwargs().assign(frame, unused);
        } else if (!unused.isEmpty()) {
            throw new TemplateException(this + " cannot take the arguments " + unused.keySet() + " here");
        }
        if (definition.varargs() != null) {
            definition
                    .varargs()
                    .assign(
                            frame,
                            Tuple.of(positional.stream()
                                    .skip(parameters.size())
                                    .map(value -> Rope.flatten(value, frame.rendering))
                                    .toArray()));
        } else if (positional.size() > parameters.size()) {
            throw new TemplateException(this + " takes at most " + parameters.size() + " arguments");
        }
        for (int i = positional.size(); i < parameters.size(); i++) {
            Parameter parameter = parameters.get(i);
            if (parameter.fallback() != null
                    && !arguments.named().containsKey(parameter.variable().name())) {
                parameter.variable().assign(frame, parameter.fallback().evaluateLazily(frame));
            }
        }
    }

    private static @Nullable Object take(Map<String, ?> named, String name, Undefined missing) {
        return named.containsKey(name) ? named.remove(name) : missing;
    }

    @Override
    public @Nullable Object attribute(String name, Undefined missing) {
        return switch (name) {
            case "name" -> definition.name();
            case "arguments" ->
                Tuple.of(definition.parameters().stream()
                        .map(parameter -> parameter.variable().name())
                        .toArray());
            case "caller" -> definition.caller() != null;
            case "catch_varargs" -> definition.varargs() != null;
            case "catch_kwargs" -> definition.kwargs() != null;
            default -> missing;
        };
    }

    @Override
    public String toString() {
        return definition.name() == null ? "<Macro anonymous>" : "<Macro '" + definition.name() + "'>";
    }
}
