package io.warmpath.jinja.python;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Jinja's tests, the names that follow {@code is}. */
public final class Predicates {
    public static final Builtin.Table TABLE = new Builtin.Table();

    private static final int LOWEST_SHARED_INTEGER = -5;
    private static final int HIGHEST_SHARED_INTEGER = 256;

    static {
        TABLE.define("defined()", call -> !(call.lazySubject() instanceof Undefined));
        TABLE.define("undefined()", call -> call.lazySubject() instanceof Undefined);
        TABLE.define("none()", call -> call.lazySubject() == null);
        TABLE.define("boolean()", call -> call.lazySubject() instanceof Boolean);
        TABLE.define("true()", call -> call.lazySubject() instanceof Boolean flag && flag);
        TABLE.define("false()", call -> call.lazySubject() instanceof Boolean flag && !flag);
        TABLE.define("number()", call -> Numbers.isNumber(call.lazySubject()));
        TABLE.define("integer()", call -> call.lazySubject() instanceof Number number && Numbers.isInteger(number));
        TABLE.define("float()", call -> call.lazySubject() instanceof Double);
        TABLE.define("string()", call -> Values.isText(call.lazySubject()));
        TABLE.define("escaped()", call -> call.lazySubject() instanceof Markup);
        TABLE.define("mapping()", call -> call.lazySubject() instanceof Map);
        TABLE.define(
                "iterable()", call -> Values.isIterable(call.lazySubject()) || call.lazySubject() instanceof LoopState);
        TABLE.define("sequence()", call -> isSequence(call.lazySubject()));
        TABLE.define(
                "callable()",
                call -> call.lazySubject() instanceof Undefined || call.lazySubject() instanceof Invocable);
        TABLE.define("lower()", call -> StringMethods.isAllOneCase(call.text(), Character::isLowerCase));
        TABLE.define("upper()", call -> StringMethods.isAllOneCase(call.text(), Character::isUpperCase));
        TABLE.define("odd()", call -> leaves(call, 2L, 1));
        TABLE.define("even()", call -> leaves(call, 2L, 0));
        TABLE.define("divisibleby(num)", call -> leaves(call, call.get(0), 0));
        TABLE.define("filter()", call -> names(Filters.TABLE, call));
        TABLE.define("test()", call -> names(TABLE, call));
        TABLE.define("sameas(other)", call -> isSame(call.subject(), call.get(0)));
        TABLE.define("in(seq)", comparing(Comparison.IN));
        TABLE.define("eq(other, /)", comparing(Comparison.EQUAL), "==", "equalto");
        TABLE.define("ne(other, /)", comparing(Comparison.NOT_EQUAL), "!=");
        TABLE.define("lt(other, /)", comparing(Comparison.LESS), "<", "lessthan");
        TABLE.define("le(other, /)", comparing(Comparison.AT_MOST), "<=");
        TABLE.define("gt(other, /)", comparing(Comparison.GREATER), ">", "greaterthan");
        TABLE.define("ge(other, /)", comparing(Comparison.AT_LEAST), ">=");
    }

    private Predicates() {}

    private static Builtin.Body comparing(Comparison comparison) {
        return call -> comparison.holds(call.lazySubject(), call.get(0), call.rendering());
    }

    /** Whatever has a length and can be indexed, so dicts too. */
    private static boolean isSequence(@Nullable Object value) {
        return Values.isIterable(value) && !(value instanceof Generator) && !(value instanceof DictView);
    }

    private static boolean leaves(Call call, @Nullable Object divisor, long remainder) {
        return Comparison.equal(
                Operators.apply("%", call.subject(), divisor, call.rendering()), remainder, call.rendering());
    }

    private static boolean names(Builtin.Table table, Call call) {
        return Dicts.canonical(call.subject(), call.rendering()) instanceof String name && table.find(name) != null;
    }

    @SuppressWarnings("ReferenceEquality") // This is Python's "is".
    private static boolean isSame(@Nullable Object left, @Nullable Object right) {
        boolean shared = left instanceof Boolean
                || (left instanceof Long value && value >= LOWEST_SHARED_INTEGER && value <= HIGHEST_SHARED_INTEGER);
        return shared ? Objects.equals(left, right) : left == right;
    }
}
