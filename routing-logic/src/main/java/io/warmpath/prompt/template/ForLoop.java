package io.warmpath.prompt.template;

import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code for} statement.
 *
 * @param recursion the scope whose frame each level gets, if the loop is recursive
 */
record ForLoop(
        Expression items,
        @Nullable Filter filter,
        Body body,
        @Nullable Statement otherwise,
        @Nullable Scope recursion) implements Statement {

    record Filter(Target target, Expression condition) {}

    record Body(Scope scope, Target target, Variable loop, Statement statements, IdleCheck idleCheck) {}

    @Override
    public Flow execute(Frame frame, Output out) {
        return run(items.evaluate(frame), frame, 0, out);
    }

    private Flow run(@Nullable Object iterable, Frame enclosing, int depth, Output out) {
        Frame frame = recursion == null ? enclosing : new Frame(recursion.frameSize(), enclosing);
        LoopState.Recursion again = recursion == null ? null : nested -> recurse(nested, enclosing, depth + 1);
        LoopState state = filter == null && iterable instanceof List<?> list
                ? new LoopState(list, depth, again)
                : new LoopState(iterator(iterable, frame), depth, again);
        boolean completedAny = false;
        while (state.advance()) {
            frame.rendering.spend(1);
            body.scope().enter(frame);
            body.target().assign(frame, state.item());
            body.loop().assign(frame, state);
            if (iterable instanceof List && body.idleCheck().staysIdle(frame)) {
                return Flow.NEXT;
            }
            Flow flow = body.statements().execute(frame, out);
            if (flow == Flow.BREAK) {
                break;
            }
            // Jinja also runs the else block when every iteration was cut short.
            completedAny |= flow == Flow.NEXT;
        }
        return completedAny || otherwise == null ? Flow.NEXT : otherwise.execute(frame, out);
    }

    private Object recurse(@Nullable Object iterable, Frame enclosing, int depth) {
        enclosing.rendering.enterCall();
        Output.Capture capture = new Output.Capture(enclosing.rendering);
        run(iterable, enclosing, depth, capture);
        enclosing.rendering.leaveCall();
        return capture.text();
    }

    private Iterator<?> iterator(@Nullable Object iterable, Frame frame) {
        Filter only = filter;
        if (only == null) {
            return Values.iterator(iterable);
        }
        return Generator.filtering(() -> Values.iterator(iterable), frame.rendering, item -> {
            only.target().assign(frame, item);
            return only.condition().isTrue(frame);
        });
    }
}
