package io.warmpath.jinja.syntax;

import io.warmpath.jinja.runtime.ArgumentList;
import io.warmpath.jinja.runtime.Expression;
import io.warmpath.jinja.runtime.Expression.Member;
import io.warmpath.jinja.runtime.Macro;
import io.warmpath.jinja.runtime.Target;
import io.warmpath.jinja.runtime.Variable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Decides, as the engines do, whether a template expects a message's content as a list of parts. The parsers report
 * what they see. Like the engines' own checks, this goes by names and ignores scopes.
 */
public final class ContentLoops {
    private record Loop(Target target, Expression items) {}

    private record Alias(String name, Expression value) {}

    private record NamedCall(String function, ArgumentList arguments) {}

    private record MacroOutline(String name, List<String> parameters, int firstLoop, int endLoop) {}

    private final List<Loop> loops = new ArrayList<>();
    private final List<Alias> aliases = new ArrayList<>();
    private final List<NamedCall> calls = new ArrayList<>();
    private final List<MacroOutline> macros = new ArrayList<>();

    void sawLoop(Target target, Expression items) {
        loops.add(new Loop(target, items));
    }

    int loopCount() {
        return loops.size();
    }

    void sawMacro(String name, List<Macro.Parameter> parameters, int loopsBefore) {
        List<String> names = parameters.stream()
                .map(parameter -> parameter.variable().name())
                .toList();
        macros.add(new MacroOutline(name, names, loopsBefore, loops.size()));
    }

    void sawCall(Expression function, ArgumentList arguments) {
        if (function instanceof Variable variable) {
            calls.add(new NamedCall(variable.name(), arguments));
        }
    }

    void sawAssignment(Target target, Expression value) {
        if (target instanceof Target.NamespaceField field) {
            aliases.add(new Alias(field.namespace().name() + "." + field.name(), value));
        } else if (target instanceof Variable variable) {
            aliases.add(new Alias(variable.name(), value));
            if (value instanceof Expression.Invocation call
                    && path(call.function()).equals("namespace")) {
                call.arguments()
                        .named()
                        .forEach((key, item) -> aliases.add(new Alias(variable.name() + "." + key, item)));
            }
        }
    }

    /** SGLang's rule: some loop runs over the content of a variable with one of three usual names. */
    public boolean byName() {
        return loops.stream().anyMatch(loop -> isContentOf(loop.items(), Set.of("message", "msg", "m")));
    }

    /** vLLM's rule: some loop runs over the content of an item of {@code messages}, directly or through a macro. */
    public boolean byDataFlow() {
        Set<String> messageLists = messageLists();
        Set<String> messages = new HashSet<>();
        for (Loop loop : loops) {
            if (messageLists.contains(path(source(loop.items())))) {
                // vLLM's analysis gives up on unpacking, and assumes plain strings.
                if (!(loop.target() instanceof Variable message)) {
                    return false;
                }
                messages.add(message.name());
            }
        }
        for (int i = 0; i < loops.size(); i++) {
            Expression items = loops.get(i).items();
            if (isContentOf(items, messages)
                    || (items instanceof Variable variable && holdsContent(variable.name(), i, messages))) {
                return loops.get(i).target() instanceof Variable;
            }
        }
        return false;
    }

    private Set<String> messageLists() {
        Map<String, List<String>> namesBySource = aliases.stream()
                .collect(Collectors.groupingBy(
                        alias -> path(source(alias.value())), Collectors.mapping(Alias::name, Collectors.toList())));
        Set<String> found = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(List.of("messages"));
        while (!pending.isEmpty()) {
            String name = pending.pop();
            if (found.add(name)) {
                pending.addAll(namesBySource.getOrDefault(name, List.of()));
            }
        }
        return found;
    }

    private boolean holdsContent(String variable, int loop, Set<String> messages) {
        List<MacroOutline> enclosing = macros.stream()
                .filter(macro -> macro.firstLoop() <= loop && loop < macro.endLoop())
                .toList();
        return enclosing.isEmpty()
                ? variable.equals("content")
                : enclosing.stream().anyMatch(macro -> receivesContent(macro, variable, messages));
    }

    private boolean receivesContent(MacroOutline macro, String parameter, Set<String> messages) {
        int place = macro.parameters().indexOf(parameter);
        for (NamedCall call : calls) {
            if (place >= 0 && call.function().equals(macro.name())) {
                List<Expression> positional = call.arguments().positional();
                Expression argument = place < positional.size()
                        ? positional.get(place)
                        : call.arguments().named().get(parameter);
                if (argument != null && isContentOf(argument, messages)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean isContentOf(Expression expression, Set<String> messages) {
        return source(expression) instanceof Member member
                && member.name().text().equals("content")
                && messages.contains(path(member.owner()));
    }

    /** The expression under any filters and slices. */
    private static Expression source(Expression expression) {
        if (expression instanceof Expression.BuiltinCall application) {
            return source(application.subject());
        }
        return expression instanceof Expression.Slice slice ? source(slice.owner()) : expression;
    }

    /** A dotted name such as {@code ns.rest}; for other expressions, something that is no name. */
    private static String path(Expression expression) {
        if (expression instanceof Member member && !member.isSubscript()) {
            return path(member.owner()) + "." + member.name().text();
        }
        return expression instanceof Variable variable ? variable.name() : "?";
    }
}
