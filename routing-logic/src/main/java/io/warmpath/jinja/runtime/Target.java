package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Namespace;
import io.warmpath.jinja.python.Rope;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Values;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The left side of an assignment, or a loop's variables. */
public interface Target {
    /** The value may be a {@link Rope}. */
    void assign(Frame frame, @Nullable Object value);

    /** Visits the variables that are given a value. */
    void forEachVariable(Consumer<Variable> action);

    record NamespaceField(Variable namespace, String name) implements Target {
        @Override
        public void assign(Frame frame, @Nullable Object value) {
            if (!(namespace.evaluate(frame) instanceof Namespace target)) {
                throw new TemplateException(
                        "cannot assign an attribute of '" + namespace.name() + "': not a namespace");
            }
            target.set(name, value);
        }

        @Override
        public void forEachVariable(Consumer<Variable> action) {}
    }

    record Unpacking(List<Target> targets) implements Target {
        @Override
        public void assign(Frame frame, @Nullable Object value) {
            List<?> items = Values.list(Rope.flatten(value, frame.rendering), frame.rendering);
            if (items.size() != targets.size()) {
                throw new TemplateException("cannot unpack " + items.size() + " values into " + targets.size());
            }
            for (int i = 0; i < items.size(); i++) {
                targets.get(i).assign(frame, items.get(i));
            }
        }

        @Override
        public void forEachVariable(Consumer<Variable> action) {
            targets.forEach(target -> target.forEachVariable(action));
        }
    }
}
