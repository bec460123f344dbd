package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Undefined;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A region of the template with variables of its own: the top level, a loop body, a macro, a {@code with}.
 *
 * <p>Jinja decides scoping from the source alone. A name assigned anywhere in a scope belongs to that scope
 * throughout. On each entry it starts as the enclosing scope's variable, if that scope mentions the name; else as
 * the caller's variable, unless its first mention is an unconditional assignment; else undefined. The parsers report
 * mentions in evaluation order, and {@link #resolve} then turns names into slots. Nothing changes after that.
 */
public final class Scope {
    private enum Start {
        INPUT,
        UNDEFINED,
        PARAMETER
    }

    private record Initializer(int slot, Expression value) {}

    private final @Nullable Scope parent;
    private final Scope frameOwner;
    private final int frameDepth;
    private final List<Scope> children = new ArrayList<>();
    private final Map<String, Start> mentioned = new LinkedHashMap<>();
    private final Set<String> assigned = new HashSet<>();
    private final List<Variable> variables = new ArrayList<>();
    private final Map<String, Integer> slots = new HashMap<>();
    private final Map<String, Integer> inputSlots = new HashMap<>();
    private Initializer[] initializers = {};
    private int frameSize;
    private int openBranches;

    public Scope() {
        parent = null;
        frameOwner = this;
        frameDepth = 0;
    }

    private Scope(Scope parent, boolean ownsFrame) {
        this.parent = parent;
        this.frameOwner = ownsFrame ? this : parent.frameOwner;
        this.frameDepth = parent.frameDepth + (ownsFrame ? 1 : 0);
    }

    /** A scope inside this one. It needs a frame of its own if it can be entered again before it is left. */
    public Scope child(boolean ownsFrame) {
        Scope child = new Scope(this, ownsFrame);
        children.add(child);
        return child;
    }

    public void enterBranch() {
        openBranches++;
    }

    public void leaveBranch() {
        openBranches--;
    }

    public boolean inBranch() {
        return openBranches > 0;
    }

    public Variable read(String name) {
        mentioned.putIfAbsent(name, Start.INPUT);
        return register(new Variable(name));
    }

    public void assign(Variable variable) {
        mentioned.putIfAbsent(variable.name(), inBranch() ? Start.INPUT : Start.UNDEFINED);
        assigned.add(register(variable).name());
    }

    public Variable declare(Variable parameter) {
        mentioned.put(parameter.name(), Start.PARAMETER);
        assigned.add(parameter.name());
        return register(parameter);
    }

    /** Whether this scope or one inside it reads the name before giving it a value. */
    public boolean needs(String name) {
        Start start = mentioned.get(name);
        return start == null ? children.stream().anyMatch(child -> child.needs(name)) : start == Start.INPUT;
    }

    private Variable register(Variable variable) {
        variables.add(variable);
        return variable;
    }

    /** Called on the top level. Returns the slots that the caller's variables and the globals go into. */
    public Map<String, Integer> resolve() {
        resolveUnder(this);
        return inputSlots;
    }

    private void resolveUnder(Scope top) {
        List<Initializer> onEntry = new ArrayList<>();
        mentioned.forEach((name, start) -> {
            if (!assigned.contains(name)) {
                return;
            }
            int slot = frameOwner.frameSize++;
            if (start == Start.INPUT || (start == Start.UNDEFINED && parent != null && parent.sees(name))) {
                Variable outer = new Variable(name);
                bind(outer, top);
                onEntry.add(new Initializer(slot, outer));
            } else if (start == Start.UNDEFINED) {
                onEntry.add(new Initializer(slot, new Expression.Constant(Undefined.variable(name))));
            }
            slots.put(name, slot);
        });
        initializers = onEntry.toArray(Initializer[]::new);
        variables.forEach(variable -> bind(variable, top));
        children.forEach(child -> child.resolveUnder(top));
    }

    private boolean sees(String name) {
        return mentioned.containsKey(name) || (parent != null && parent.sees(name));
    }

    private void bind(Variable variable, Scope top) {
        for (Scope scope = this; scope != null; scope = scope.parent) {
            Integer slot = scope.slots.get(variable.name());
            if (slot != null) {
                variable.bind(frameDepth - scope.frameDepth, slot);
                return;
            }
        }
        variable.bind(frameDepth, top.inputSlots.computeIfAbsent(variable.name(), name -> top.frameSize++));
    }

    public int frameSize() {
        return frameSize;
    }

    void enter(Frame frame) {
        for (Initializer initializer : initializers) {
            frame.slots[initializer.slot()] = initializer.value().evaluateLazily(frame);
        }
    }
}
