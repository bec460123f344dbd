package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Generator;
import io.warmpath.jinja.python.LoopState;
import io.warmpath.jinja.python.Values;
import io.warmpath.jinja.runtime.Expression.Member;
import io.warmpath.jinja.runtime.Expression.Not;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/**
 * A {@code for} statement.
 *
 * @param recursion the scope whose frame each level gets, if the loop is recursive
 */
public record ForLoop(
        Expression items,
        @Nullable Filter filter,
        Body body,
        @Nullable Statement otherwise,
        @Nullable Scope recursion) implements Statement {

    public record Filter(Target target, Expression condition) {}

    public record Body(Scope scope, Target target, Variable loop, Statement statements, IdleCheck idleCheck) {}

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

    /**
     * Ends a loop whose remaining iterations would do nothing.
     *
     * <p>Templates written for a Jinja without {@code break} search with {@code for ... if not ns.found ... endif
     * endfor}. Done once per message, that is quadratic. When such a flag makes a whole iteration empty, nothing can
     * change the flag again, so the loop may stop.
     *
     * @param flag the condition of the {@code if} that is the loop's whole body; null if the loop has another shape
     * @param idleWhen the value of the condition for which nothing runs
     */
    public record IdleCheck(@Nullable Expression flag, boolean idleWhen) {
        public static final IdleCheck NEVER = new IdleCheck(null, false);

        public static IdleCheck of(Target target, Block body) {
            // Unpacking could fail in an iteration that is otherwise empty.
            if (target instanceof Variable item
                    && body.statements().size() == 1
                    && body.statements().get(0) instanceof Branch branch
                    && isIndependent(branch.condition(), item)) {
                boolean emptyWhenTrue = branch.body().statements().isEmpty();
                if (emptyWhenTrue || branch.otherwise() == null) {
                    return new IdleCheck(branch.condition(), emptyWhenTrue);
                }
            }
            return NEVER;
        }

        private static boolean isIndependent(Expression condition, Variable item) {
            if (condition instanceof Not not) {
                return isIndependent(not.operand(), item);
            }
            return condition instanceof Member member
                    && member.owner() instanceof Variable owner
                    && !owner.name().equals(item.name())
                    && !owner.name().equals("loop");
        }

        boolean staysIdle(Frame frame) {
            return flag != null && flag.isTrue(frame) == idleWhen;
        }
    }
}
