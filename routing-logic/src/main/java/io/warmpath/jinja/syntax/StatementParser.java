package io.warmpath.jinja.syntax;

import io.warmpath.jinja.python.TemplateException;
import io.warmpath.jinja.python.Undefined;
import io.warmpath.jinja.runtime.ArgumentList;
import io.warmpath.jinja.runtime.Expression;
import io.warmpath.jinja.runtime.Expression.Constant;
import io.warmpath.jinja.runtime.ForLoop;
import io.warmpath.jinja.runtime.ForLoop.IdleCheck;
import io.warmpath.jinja.runtime.Macro;
import io.warmpath.jinja.runtime.Scope;
import io.warmpath.jinja.runtime.Statement;
import io.warmpath.jinja.runtime.Statement.Assign;
import io.warmpath.jinja.runtime.Statement.Block;
import io.warmpath.jinja.runtime.Statement.Branch;
import io.warmpath.jinja.runtime.Statement.Flow;
import io.warmpath.jinja.runtime.Statement.Scoped;
import io.warmpath.jinja.runtime.Target;
import io.warmpath.jinja.runtime.Variable;
import io.warmpath.jinja.syntax.Token.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Parses the statements of one scope, and hands each nested scope to a parser of its own. */
public final class StatementParser {
    private static final Set<String> CONSTANTS = Set.of("true", "True", "false", "False", "none", "None");

    private final TokenStream tokens;
    private final Scope scope;
    private final ContentLoops contentLoops;
    private final ExpressionParser expressions;
    private final boolean canBreak;
    private final boolean insideLoop;

    private StatementParser(
            TokenStream tokens, Scope scope, ContentLoops contentLoops, boolean canBreak, boolean insideLoop) {
        this.tokens = tokens;
        this.scope = scope;
        this.contentLoops = contentLoops;
        this.expressions = new ExpressionParser(tokens, scope, contentLoops);
        this.canBreak = canBreak;
        this.insideLoop = insideLoop;
    }

    public static Statement parse(String source, Scope top, ContentLoops contentLoops) {
        TokenStream tokens = new TokenStream(Lexer.tokenize(source));
        Block template = new StatementParser(tokens, top, contentLoops, false, false).statements(List.of());
        if (!tokens.unknownNames.isEmpty()) {
            throw tokens.unknownNames.get(0);
        }
        return new Scoped(top, template);
    }

    private StatementParser within(Scope inner, boolean innerCanBreak) {
        return new StatementParser(tokens, inner, contentLoops, innerCanBreak, insideLoop || innerCanBreak);
    }

    /** Reads from the end of an opening tag up to the name of one of the closing tags. */
    private Block bodyUntil(String... closers) {
        tokens.skip(":");
        tokens.expect(Kind.TAG_END, "'%}'");
        return tokens.nested(() -> statements(List.of(closers)));
    }

    private Block body(String closer) {
        Block body = bodyUntil(closer);
        tokens.next();
        return body;
    }

    private Block statements(List<String> closers) {
        List<Statement> statements = new ArrayList<>();
        List<Integer> lines = new ArrayList<>();
        while (!tokens.at(Kind.END)) {
            Token token = tokens.next();
            if (token.kind() == Kind.DATA) {
                statements.add(new Statement.Text(token.text()));
            } else if (token.kind() == Kind.PRINT_BEGIN) {
                statements.add(new Statement.Print(expressions.tuple(true)));
                tokens.expect(Kind.PRINT_END, "'}}'");
            } else if (closers.stream().anyMatch(tokens::at)) {
                return new Block(statements, lines);
            } else {
                statements.add(tag());
                tokens.expect(Kind.TAG_END, "'%}'");
            }
            lines.add(token.line());
        }
        if (!closers.isEmpty()) {
            throw tokens.unexpected("'" + closers.get(closers.size() - 1) + "'");
        }
        return new Block(statements, lines);
    }

    private Statement tag() {
        String name = tokens.name();
        return switch (name) {
            case "if" -> conditional();
            case "for" -> loop();
            case "set" -> assignment();
            case "macro" -> macro();
            case "call" -> callBlock();
            case "filter" -> filterBlock();
            case "with" -> with();
            case "generation" -> within(scope.child(false), false).scoped("endgeneration");
            case "break" -> jump(Flow.BREAK);
            case "continue" -> jump(Flow.CONTINUE);
            case "print" -> print();
            case "include", "import", "from", "extends" -> load();
            case "block", "autoescape" -> throw tokens.error("the '" + name + "' tag is not supported");
            default -> throw tokens.error("unexpected tag '" + name + "'");
        };
    }

    private Statement scoped(String closer) {
        return new Scoped(scope, body(closer));
    }

    private Branch conditional() {
        scope.enterBranch();
        List<Branch> arms = new ArrayList<>();
        do {
            int line = tokens.current().line();
            arms.add(new Branch(expressions.tuple(false), line, bodyUntil("elif", "else", "endif"), null));
        } while (tokens.skip("elif"));
        Branch rest = tokens.skip("else") ? new Branch(new Constant(true), 0, bodyUntil("endif"), null) : null;
        tokens.next();
        scope.leaveBranch();
        for (int i = arms.size() - 1; i >= 0; i--) {
            rest = new Branch(
                    arms.get(i).condition(), arms.get(i).line(), arms.get(i).body(), rest);
        }
        return Objects.requireNonNull(rest);
    }

    private Statement loop() {
        int targetPosition = tokens.position();
        Target target = targets(false);
        tokens.expect("in");
        Expression items = expressions.tuple(false);
        contentLoops.sawLoop(target, items);
        boolean recursive = tokens.tagEndsWith("recursive");
        Scope outer = recursive ? scope.child(true) : scope;
        ForLoop.Filter filter =
                tokens.skip("if") ? within(outer.child(false), false).loopFilter(targetPosition) : null;
        tokens.skip("recursive");

        Scope inner = outer.child(false);
        StatementParser bodyParser = within(inner, true);
        target.forEachVariable(variable -> inner.declare(bodyParser.assignable(variable)));
        Variable loop = inner.declare(new Variable("loop"));
        Block statements = bodyParser.bodyUntil("else", "endfor");
        Statement otherwise = null;
        if (tokens.next().is("else")) {
            otherwise = within(outer.child(false), canBreak && !recursive).scoped("endfor");
        }
        IdleCheck idleCheck = filter == null ? IdleCheck.of(target, statements) : IdleCheck.NEVER;
        ForLoop.Body body = new ForLoop.Body(inner, target, loop, statements, idleCheck);
        return new ForLoop(items, filter, body, otherwise, recursive ? outer : null);
    }

    /** The filter has its own copy of the loop's variables, as looking ahead must not disturb the body's. */
    private ForLoop.Filter loopFilter(int targetPosition) {
        Target target = tokens.reread(targetPosition, () -> targets(false));
        target.forEachVariable(scope::declare);
        return new ForLoop.Filter(target, expressions.expression());
    }

    private Statement jump(Flow flow) {
        if (!canBreak) {
            throw tokens.error("break and continue belong in a loop");
        }
        return (frame, out) -> flow;
    }

    private Statement assignment() {
        Target target = targets(true);
        Statement assignment;
        if (tokens.skip("=")) {
            Expression value = expressions.tuple(true);
            contentLoops.sawAssignment(target, value);
            assignment = new Assign(target, value);
        } else {
            assignment = within(scope.child(false), canBreak)
                    .capture(tokens.skip("|"), "endset", text -> new Assign(target, text));
        }
        target.forEachVariable(variable -> scope.assign(assignable(variable)));
        return assignment;
    }

    private Statement filterBlock() {
        return within(scope.child(false), canBreak).capture(true, "endfilter", Statement.Write::new);
    }

    private Statement capture(boolean filtered, String closer, Function<Expression, Statement> use) {
        Variable text = scope.declare(new Variable("captured text"));
        Expression result = filtered ? tokens.nested(() -> filters(text)) : text;
        return new Statement.Capture(scoped(closer), text, use.apply(result));
    }

    private Expression filters(Expression subject) {
        Expression result = expressions.filter(subject);
        return tokens.skip("|") ? tokens.nested(() -> filters(result)) : result;
    }

    private Statement with() {
        Scope inner = scope.child(false);
        List<Statement> steps = new ArrayList<>();
        int line = tokens.current().line();
        while (!tokens.at(Kind.TAG_END)) {
            if (!steps.isEmpty()) {
                tokens.expect(",");
            }
            Target target = targets(false);
            target.forEachVariable(inner::declare);
            tokens.expect("=");
            steps.add(new Assign(target, expressions.expression()));
        }
        steps.add(within(inner, canBreak).scoped("endwith"));
        return new Block(steps, Collections.nCopies(steps.size(), line));
    }

    private Statement macro() {
        Variable name = variable();
        scope.assign(name);
        StatementParser inner = within(scope.child(true), false);
        List<Macro.Parameter> parameters = inner.parameters();
        int loopsBefore = contentLoops.loopCount();
        Expression definition = inner.definition(name.name(), parameters, "endmacro");
        contentLoops.sawMacro(name.name(), parameters, loopsBefore);
        return new Assign(name, definition);
    }

    private Statement callBlock() {
        StatementParser inner = within(scope.child(true), false);
        List<Macro.Parameter> parameters = tokens.at("(") ? inner.parameters() : List.of();
        Expression call = expressions.expression();
        if (call instanceof Expression.MethodCall method) {
            call = new Expression.Invocation(
                    new Expression.Member(method.owner(), method.name(), false), method.arguments());
        }
        if (!(call instanceof Expression.Invocation invocation)) {
            throw tokens.error("a call block needs a call");
        }
        ArgumentList arguments = invocation.arguments().with("caller", inner.definition(null, parameters, "endcall"));
        return new Statement.Write(new Expression.Invocation(invocation.function(), arguments));
    }

    private List<Macro.Parameter> parameters() {
        List<Macro.Parameter> parameters = new ArrayList<>();
        Set<String> names = new HashSet<>();
        tokens.expect("(");
        while (!tokens.skip(")")) {
            if (!parameters.isEmpty()) {
                tokens.expect(",");
            }
            Variable variable = scope.declare(variable());
            Expression fallback = tokens.skip("=") ? expressions.expression() : null;
            if (!names.add(variable.name())) {
                throw tokens.error("parameter '" + variable.name() + "' is repeated");
            }
            if (fallback == null
                    && !parameters.isEmpty()
                    && parameters.get(parameters.size() - 1).fallback() != null) {
                throw tokens.error("parameter '" + variable.name() + "' needs a default, like the one before it");
            }
            parameters.add(new Macro.Parameter(variable, Undefined.variable(variable.name()), fallback));
        }
        return parameters;
    }

    private Expression definition(@Nullable String name, List<Macro.Parameter> parameters, String closer) {
        Block body = body(closer);
        return new Macro.Definition(
                name, scope, parameters, body, implicit("caller"), implicit("varargs"), implicit("kwargs"));
    }

    private @Nullable Variable implicit(String name) {
        return scope.needs(name) ? scope.declare(new Variable(name)) : null;
    }

    private Statement print() {
        List<Expression> values = new ArrayList<>(List.of(new Constant("")));
        while (!tokens.at(Kind.TAG_END)) {
            if (values.size() > 1) {
                tokens.expect(",");
            }
            values.add(expressions.expression());
        }
        return new Statement.Print(new Expression.Sum(values, true));
    }

    /** Transformers gives Jinja no loader, so these tags parse but fail when reached. */
    private Statement load() {
        while (!tokens.at(Kind.TAG_END) && !tokens.at(Kind.END)) {
            tokens.next();
        }
        return (frame, out) -> {
            throw new TemplateException("a chat template cannot load other templates");
        };
    }

    private Target targets(boolean allowsFields) {
        Target first = target(allowsFields);
        if (!tokens.at(",")) {
            return first;
        }
        List<Target> targets = new ArrayList<>(List.of(first));
        while (tokens.skip(",") && !tokens.at(")") && !tokens.at(Kind.TAG_END)) {
            targets.add(target(allowsFields));
        }
        return new Target.Unpacking(targets);
    }

    private Target target(boolean allowsFields) {
        if (tokens.skip("(")) {
            Target inner = tokens.nested(() -> targets(false));
            tokens.expect(")");
            return inner;
        }
        Variable variable = variable();
        return allowsFields && tokens.skip(".")
                ? new Target.NamespaceField(
                        scope.read(variable.name()), tokens.name().intern())
                : variable;
    }

    private Variable variable() {
        String name = tokens.name();
        if (CONSTANTS.contains(name)) {
            throw tokens.error("cannot assign to '" + name + "'");
        }
        return new Variable(name);
    }

    private Variable assignable(Variable variable) {
        if (insideLoop && variable.name().equals("loop")) {
            throw tokens.error("cannot assign to 'loop' in a loop");
        }
        return variable;
    }
}
