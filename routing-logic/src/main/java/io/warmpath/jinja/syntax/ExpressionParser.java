package io.warmpath.jinja.syntax;

import io.warmpath.jinja.python.Builtin;
import io.warmpath.jinja.python.Comparison;
import io.warmpath.jinja.python.Filters;
import io.warmpath.jinja.python.MemberName;
import io.warmpath.jinja.python.NumberParsing;
import io.warmpath.jinja.python.Predicates;
import io.warmpath.jinja.python.Tuple;
import io.warmpath.jinja.python.Undefined;
import io.warmpath.jinja.runtime.ArgumentList;
import io.warmpath.jinja.runtime.Expression;
import io.warmpath.jinja.runtime.Expression.Binary;
import io.warmpath.jinja.runtime.Expression.BuiltinCall;
import io.warmpath.jinja.runtime.Expression.Constant;
import io.warmpath.jinja.runtime.Expression.Link;
import io.warmpath.jinja.runtime.Expression.Member;
import io.warmpath.jinja.runtime.Expression.Not;
import io.warmpath.jinja.runtime.Scope;
import io.warmpath.jinja.syntax.Token.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses the expressions of one scope. The rules run from the loosest binding to the tightest. */
final class ExpressionParser {
    private static final Constant NONE = new Constant(null);
    private static final Constant NO_ELSE = new Constant(new Undefined("an inline if was false and has no else"));

    private final TokenStream tokens;
    private final Scope scope;
    private final ContentLoops contentLoops;

    ExpressionParser(TokenStream tokens, Scope scope, ContentLoops contentLoops) {
        this.tokens = tokens;
        this.scope = scope;
        this.contentLoops = contentLoops;
    }

    /** An expression, or several that commas make a tuple. */
    Expression tuple(boolean allowsInlineIf) {
        Supplier<Expression> item = allowsInlineIf ? this::expression : () -> tokens.nested(this::or);
        Expression first = item.get();
        if (!tokens.at(",")) {
            return first;
        }
        List<Expression> items = new ArrayList<>(List.of(first));
        while (tokens.skip(",") && !tokens.at(Kind.PRINT_END) && !tokens.at(Kind.TAG_END) && !tokens.at(")")) {
            items.add(item.get());
        }
        return new Expression.Sequence(items, true);
    }

    Expression expression() {
        return tokens.nested(this::inlineIf);
    }

    private Expression inlineIf() {
        int unknownBefore = tokens.unknownNames.size();
        Expression value = or();
        while (tokens.skip("if")) {
            tokens.descend();
            Expression condition = or();
            value = new Expression.Choice(condition, value, tokens.skip("else") ? expression() : NO_ELSE);
            tokens.unknownNames
                    .subList(unknownBefore, tokens.unknownNames.size())
                    .clear();
        }
        return value;
    }

    private Expression or() {
        Expression left = and();
        while (tokens.skip("or")) {
            tokens.descend();
            left = new Expression.ShortCircuit(true, left, and());
        }
        return left;
    }

    private Expression and() {
        Expression left = not();
        while (tokens.skip("and")) {
            tokens.descend();
            left = new Expression.ShortCircuit(false, left, not());
        }
        return left;
    }

    private Expression not() {
        if (tokens.skip("not")) {
            return new Not(tokens.nested(this::not));
        }
        Expression first = sum();
        Link links = links();
        return links == null ? first : new Expression.Compare(first, links);
    }

    private @Nullable Link links() {
        if (tokens.at("not") && tokens.following().is("in")) {
            tokens.next();
            return link(Comparison.NOT_IN);
        }
        for (Comparison operator : Comparison.values()) {
            if (tokens.at(operator.symbol())) {
                return link(operator);
            }
        }
        return null;
    }

    private Link link(Comparison operator) {
        tokens.next();
        return tokens.nested(() -> new Link(operator, sum(), links()));
    }

    private Expression sum() {
        Expression left = chain(concatenation(), "+", this::concatenation);
        while (tokens.skip("-")) {
            tokens.descend();
            left = chain(new Binary("-", left, concatenation()), "+", this::concatenation);
        }
        return left;
    }

    private Expression concatenation() {
        return chain(product(), "~", this::product);
    }

    private Expression chain(Expression first, String operator, Supplier<Expression> operand) {
        List<Expression> operands = new ArrayList<>(List.of(first));
        while (tokens.skip(operator)) {
            operands.add(operand.get());
        }
        return operands.size() == 1 ? first : new Expression.Sum(operands, operator.equals("~"));
    }

    private Expression product() {
        Expression left = power();
        while (tokens.at("*") || tokens.at("/") || tokens.at("//") || tokens.at("%")) {
            tokens.descend();
            left = new Binary(tokens.next().text(), left, power());
        }
        return left;
    }

    /** Unlike Python's, Jinja's power groups to the left and binds less tightly than a sign. */
    private Expression power() {
        Expression left = filtered();
        while (tokens.skip("**")) {
            tokens.descend();
            left = new Binary("**", left, filtered());
        }
        return left;
    }

    private Expression filtered() {
        return tokens.nested(() -> {
            Expression value = signed();
            while (tokens.at("|") || tokens.at("is") || tokens.at("(")) {
                tokens.descend();
                value = tokens.skip("|") ? filter(value) : tokens.skip("is") ? test(value) : call(value);
            }
            return value;
        });
    }

    private Expression signed() {
        if (tokens.at("-") || tokens.at("+")) {
            return new Expression.Sign(tokens.next().is("-"), tokens.nested(this::signed));
        }
        return postfixed();
    }

    private Expression postfixed() {
        Expression value = primary();
        while (tokens.at(".") || tokens.at("[") || tokens.at("(")) {
            tokens.descend();
            value = tokens.skip(".") ? attribute(value) : tokens.skip("[") ? subscript(value) : call(value);
        }
        return value;
    }

    private Expression primary() {
        if (tokens.skip("(")) {
            Expression inner = tokens.at(")") ? new Constant(Tuple.of()) : tuple(true);
            tokens.expect(")");
            return inner;
        }
        if (tokens.skip("[")) {
            List<Expression> items = new ArrayList<>();
            tokens.separated("]", () -> items.add(expression()));
            return new Expression.Sequence(items, false);
        }
        return switch (tokens.current().kind()) {
            case NAME -> named(tokens.name());
            case STRING -> adjacentStrings();
            case INTEGER -> new Constant(NumberParsing.integer(tokens.next().text(), 0));
            case FLOAT -> new Constant(NumberParsing.floating(tokens.next().text()));
            default -> dict();
        };
    }

    private Expression named(String name) {
        return switch (name) {
            case "true", "True" -> new Constant(true);
            case "false", "False" -> new Constant(false);
            case "none", "None" -> NONE;
            default -> scope.read(name);
        };
    }

    private Expression adjacentStrings() {
        StringBuilder text = new StringBuilder();
        while (tokens.at(Kind.STRING)) {
            text.append(tokens.next().text());
        }
        return new Constant(text.toString());
    }

    private Expression dict() {
        if (!tokens.skip("{")) {
            throw tokens.unexpected("an expression");
        }
        List<Expression> keys = new ArrayList<>();
        List<Expression> values = new ArrayList<>();
        tokens.separated("}", () -> {
            keys.add(expression());
            tokens.expect(":");
            values.add(expression());
        });
        return new Expression.Dict(keys, values);
    }

    private Expression attribute(Expression owner) {
        return tokens.at(Kind.INTEGER)
                ? new Expression.Subscript(owner, primary())
                : new Member(owner, new MemberName(tokens.name().intern()), false);
    }

    private Expression subscript(Expression owner) {
        Expression start = tokens.at(":") ? NONE : tokens.at("]") ? new Constant(Tuple.of()) : tuple(true);
        if (tokens.skip("]")) {
            return start instanceof Constant constant && constant.value() instanceof String name
                    ? new Member(owner, new MemberName(name.intern()), true)
                    : new Expression.Subscript(owner, start);
        }
        tokens.expect(":");
        Expression stop = tokens.at(":") || tokens.at("]") ? NONE : expression();
        Expression step = tokens.skip(":") && !tokens.at("]") ? expression() : NONE;
        tokens.expect("]");
        return new Expression.Slice(owner, start, stop, step);
    }

    private Expression call(Expression function) {
        ArgumentList arguments = arguments();
        if (function instanceof Member member && !member.isSubscript()) {
            return new Expression.MethodCall(member.owner(), member.name(), arguments);
        }
        contentLoops.sawCall(function, arguments);
        return new Expression.Invocation(function, arguments);
    }

    /** The filter whose name comes next. */
    Expression filter(Expression subject) {
        Builtin filter = builtin(Filters.TABLE, "filter");
        return new BuiltinCall(subject, filter, tokens.at("(") ? arguments() : ArgumentList.EMPTY);
    }

    private Expression test(Expression subject) {
        boolean negated = tokens.skip("not");
        Builtin test = builtin(Predicates.TABLE, "test");
        ArgumentList arguments = ArgumentList.EMPTY;
        if (tokens.at("(")) {
            arguments = arguments();
        } else if (atBareArgument()) {
            arguments = new ArgumentList(List.of(postfixed()), Map.of(), null, null);
        }
        Expression result = new BuiltinCall(subject, test, arguments);
        return negated ? new Not(result) : result;
    }

    private boolean atBareArgument() {
        if (tokens.at("is")) {
            throw tokens.error("tests cannot be chained with 'is'");
        }
        return switch (tokens.current().kind()) {
            case NAME -> !tokens.at("else") && !tokens.at("or") && !tokens.at("and");
            case STRING, INTEGER, FLOAT -> true;
            default -> tokens.at("[") || tokens.at("{");
        };
    }

    private Builtin builtin(Builtin.Table table, String kind) {
        StringBuilder name = new StringBuilder(tokens.name());
        while (tokens.skip(".")) {
            name.append('.').append(tokens.name());
        }
        Builtin builtin = table.find(name.toString());
        if (builtin != null) {
            return builtin;
        }
        String reason = "there is no " + kind + " named '" + name + "'";
        if (!scope.inBranch()) {
            tokens.unknownNames.add(tokens.error(reason));
        }
        return Builtin.failing(reason);
    }

    private ArgumentList arguments() {
        List<Expression> positional = new ArrayList<>();
        Map<String, Expression> named = new LinkedHashMap<>();
        Map<String, Expression> unpacked = new HashMap<>();
        tokens.expect("(");
        tokens.separated(")", () -> {
            boolean inOrder = !unpacked.containsKey("**");
            if (tokens.at("*") || tokens.at("**")) {
                inOrder &= unpacked.put(tokens.next().text(), expression()) == null;
            } else if (tokens.at(Kind.NAME) && tokens.following().is("=")) {
                String name = tokens.name().intern();
                tokens.next();
                inOrder &= named.put(name, expression()) == null;
            } else {
                inOrder = named.isEmpty() && unpacked.isEmpty();
                positional.add(expression());
            }
            if (!inOrder) {
                throw tokens.error("an argument is repeated or out of order");
            }
        });
        return new ArgumentList(positional, named, unpacked.get("*"), unpacked.get("**"));
    }
}
