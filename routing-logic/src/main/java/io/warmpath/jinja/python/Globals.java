package io.warmpath.jinja.python;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The functions that every template can call, unless its variables hide them. */
public final class Globals {
    private static final Builtin.Table TABLE = new Builtin.Table();

    static {
        TABLE.define("range(start, stop?, step?, /)", Globals::range);

        TABLE.define("namespace(*)", Globals::namespace);
        TABLE.define("cycler(*)", call -> new Cycler(call.arguments().positional()));
        TABLE.define("joiner(sep?)", call -> new Joiner(call.get(0, ", ")));
        TABLE.define("strftime_now(format)", call -> Strftime.format(call.string(0), call.rendering()));
        TABLE.define("raise_exception(message)", call -> {
            throw new TemplateException(Printing.str(call.get(0)));
        });
        TABLE.defineUnsupported("lipsum");
    }

    private Globals() {}

    public static Object valueOf(String name) {
        if (name.equals("dict")) {
            return new DictType();
        }
        Builtin function = TABLE.find(name);
        return function == null ? Undefined.variable(name) : new Builtin.Bound(function, null);
    }

    private static Range range(Call call) {
        return call.has(1)
                ? new Range(bound(call.get(0)), bound(call.get(1)), bound(call.get(2, 1L)))
                : new Range(0, bound(call.get(0)), 1);
    }

    private static long bound(@Nullable Object integer) {
        if (!(Numbers.narrow(Numbers.big(integer)) instanceof Long value)) {
            throw new TemplateException("the bounds of a range must fit in 64 bits");
        }
        return value;
    }

    private static Namespace namespace(Call call) {
        Namespace namespace = new Namespace();
        Dicts.construct(call.arguments(), call.rendering()).forEach(namespace::set);
        return namespace;
    }

    private static final class DictType implements Invocable, HasAttributes {
        @Override
        public Object invoke(Arguments arguments, Rendering rendering) {
            return Dicts.construct(arguments, rendering);
        }

        @Override
        public Object attribute(String name, Undefined missing) {
            return name.equals("fromkeys") ? new Builtin.Bound(CollectionMethods.DICT.require(name), null) : missing;
        }
    }

    private static final class Cycler implements HasAttributes {
        private final List<?> items;
        private int position;

        Cycler(List<?> items) {
            if (items.isEmpty()) {
                throw new TemplateException("a cycler needs at least one item");
            }
            this.items = items;
        }

        @Override
        public @Nullable Object attribute(String name, Undefined missing) {
            return switch (name) {
                case "current" -> items.get(position);
                case "next" -> (Invocable) (arguments, rendering) -> next();
                case "reset" -> (Invocable) (arguments, rendering) -> reset();
                default -> missing;
            };
        }

        private @Nullable Object next() {
            Object current = items.get(position);
            position = (position + 1) % items.size();
            return current;
        }

        private @Nullable Object reset() {
            position = 0;
            return null;
        }
    }

    private static final class Joiner implements Invocable {
        private final @Nullable Object separator;
        private boolean used;

        Joiner(@Nullable Object separator) {
            this.separator = separator;
        }

        @Override
        public @Nullable Object invoke(Arguments arguments, Rendering rendering) {
            Object text = used ? separator : "";
            used = true;
            return text;
        }
    }
}
