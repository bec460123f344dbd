package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A filter, test, method or global function, with the Python signature that its arguments must fit. */
public final class Builtin {
    interface Body {
        @Nullable
        Object apply(Call call);
    }

    /** A method together with its object. */
    record Bound(Builtin builtin, @Nullable Object self) implements Invocable {
        @Override
        public @Nullable Object invoke(Arguments arguments, Rendering rendering) {
            return builtin.apply(self, arguments, rendering);
        }
    }

    private static final Pattern SIGNATURE = Pattern.compile("[^(), ]+");

    private final String name;
    private final List<String> parameters = new ArrayList<>();
    private final Body body;
    private int required;
    private int positionalOnly;
    private boolean takesAnything;

    /**
     * The signature reads like {@code replace(old, new, count?, /)}: {@code ?} marks an optional parameter, those
     * before {@code /} cannot be named, and {@code *} leaves all checking to the body.
     */
    Builtin(String signature, Body body) {
        List<String> words =
                SIGNATURE.matcher(signature).results().map(MatchResult::group).toList();
        this.name = words.get(0);
        this.body = body;
        for (String word : words.subList(1, words.size())) {
            if (word.equals("*")) {
                takesAnything = true;
            } else if (word.equals("/")) {
                positionalOnly = parameters.size();
            } else {
                required += word.endsWith("?") ? 0 : 1;
                parameters.add(word.replace("?", ""));
            }
        }
    }

    /** A builtin that fails when called, so that a template may mention it in a branch that never runs. */
    public static Builtin failing(String reason) {
        return new Builtin("failing(*)", call -> {
            throw new TemplateException(reason);
        });
    }

    String name() {
        return name;
    }

    String parameter(int index) {
        return parameters.get(index);
    }

    /** The subject and the result may be ropes. */
    public @Nullable Object apply(@Nullable Object subject, Arguments arguments, Rendering rendering) {
        if (!takesAnything) {
            check(arguments);
        }
        return body.apply(new Call(this, subject, arguments, rendering));
    }

    private void check(Arguments arguments) {
        int given = arguments.positional().size();
        if (given > parameters.size()) {
            throw new TemplateException(name + " takes at most " + parameters.size() + " arguments");
        }
        if (!arguments.named().isEmpty()) {
            for (String named : arguments.named().keySet()) {
                if (parameters.indexOf(named) < Math.max(given, positionalOnly)) {
                    throw new TemplateException(name + " cannot take an argument named '" + named + "' here");
                }
            }
        }
        for (int i = given; i < required; i++) {
            if (!arguments.named().containsKey(parameters.get(i))) {
                throw new TemplateException(name + " needs its argument '" + parameters.get(i) + "'");
            }
        }
    }

    /** Builtins by name. Filled while its owner class is initialised, and only read afterwards. */
    public static final class Table {
        private final Map<String, Builtin> byName = new HashMap<>();

        void define(String signature, Builtin.Body body, String... aliases) {
            Builtin builtin = new Builtin(signature, body);
            byName.put(builtin.name(), builtin);
            for (String alias : aliases) {
                byName.put(alias, builtin);
            }
        }

        /** Names that exist in Python, so that testing for them works, but that fail when called here. */
        void defineUnsupported(String... names) {
            for (String name : names) {
                byName.put(name, Builtin.failing("'" + name + "' is not supported"));
            }
        }

        public @Nullable Builtin find(String name) {
            return byName.get(name);
        }

        Builtin require(@Nullable Object name) {
            Builtin builtin = find(Values.text(name));
            if (builtin == null) {
                throw new TemplateException("there is no filter or test named '" + name + "'");
            }
            return builtin;
        }
    }
}
