package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Rope;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed statement, which executes itself. Every kind is here but {@link ForLoop}. */
public interface Statement {
    enum Flow {
        NEXT,
        BREAK,
        CONTINUE
    }

    Flow execute(Frame frame, Output out);

    /** Statements in order. It counts their steps and gives their failures a line. */
    final class Block implements Statement {
        private final Statement[] statements;
        private final int[] lines;

        public Block(List<Statement> statements, List<Integer> lines) {
            this.statements = statements.toArray(Statement[]::new);
            this.lines = lines.stream().mapToInt(Integer::intValue).toArray();
        }

        List<Statement> statements() {
            return List.of(statements);
        }

        @Override
        public Flow execute(Frame frame, Output out) {
            frame.rendering.spend(statements.length);
            for (int i = 0; i < statements.length; i++) {
                try {
                    Flow flow = statements[i].execute(frame, out);
                    if (flow != Flow.NEXT) {
                        return flow;
                    }
                } catch (TemplateException e) {
                    throw e.at(lines[i]);
                }
            }
            return Flow.NEXT;
        }
    }

    record Text(String text) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            out.write(text);
            return Flow.NEXT;
        }
    }

    record Print(Expression value) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            value.print(frame, out);
            return Flow.NEXT;
        }
    }

    record Assign(Target target, Expression value) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            target.assign(frame, value.evaluateLazily(frame));
            return Flow.NEXT;
        }
    }

    /** One arm of an {@code if}. The condition of an {@code else} is a constant. */
    record Branch(
            Expression condition,
            int line,
            Block body,
            @Nullable Branch otherwise) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            Branch taken = choose(frame);
            return taken == null ? Flow.NEXT : taken.body.execute(frame, out);
        }

        @Nullable
        Branch choose(Frame frame) {
            for (Branch branch = this; branch != null; branch = branch.otherwise) {
                try {
                    if (branch.condition.isTrue(frame)) {
                        return branch;
                    }
                } catch (TemplateException e) {
                    throw e.at(branch.line);
                }
            }
            return null;
        }
    }

    record Scoped(Scope scope, Statement body) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            scope.enter(frame);
            return body.execute(frame, out);
        }
    }

    /** Runs a body into a hidden variable for {@code then} to use. A {@code break} in the body discards its text. */
    record Capture(Statement body, Variable text, Statement then) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            Output.Capture capture = new Output.Capture(frame.rendering);
            Flow flow = body.execute(frame, capture);
            if (flow != Flow.NEXT) {
                return flow;
            }
            text.assign(frame, capture.text());
            return then.execute(frame, out);
        }
    }

    /** Writes the result of a {@code filter} or {@code call} block, which Jinja does not convert to text. */
    record Write(Expression value) implements Statement {
        @Override
        public Flow execute(Frame frame, Output out) {
            Object text = value.evaluateLazily(frame);
            out.write(text instanceof Rope ? text : Values.text(text));
            return Flow.NEXT;
        }
    }
}
