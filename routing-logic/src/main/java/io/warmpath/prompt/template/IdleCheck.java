package io.warmpath.prompt.template;

import io.warmpath.prompt.template.Expressions.Member;
import io.warmpath.prompt.template.Expressions.Not;
import io.warmpath.prompt.template.Statements.Block;
import io.warmpath.prompt.template.Statements.Branch;
import org.jspecify.annotations.Nullable;

/**
 * Ends a loop whose remaining iterations would do nothing.
 *
 * <p>Templates written for a Jinja without {@code break} search with {@code for ... if not ns.found ... endif endfor}.
 * Done once per message, that is quadratic. When such a flag makes a whole iteration empty, nothing can change the
 * flag again, so the loop may stop.
 *
 * @param flag the condition of the {@code if} that is the loop's whole body; null if the loop has another shape
 * @param idleWhen the value of the condition for which nothing runs
 */
record IdleCheck(@Nullable Expression flag, boolean idleWhen) {
    static final IdleCheck NEVER = new IdleCheck(null, false);

    static IdleCheck of(Target target, Block body) {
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
