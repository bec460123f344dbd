package io.warmpath.jinja.python;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import org.jspecify.annotations.Nullable;

/** Python's arithmetic. An integer is a {@link Long} wherever it fits, and a boolean counts as one. */
public final class Numbers {
    /** Enough digits that rounding a quotient to decimal, then to binary, does not show. */
    private static final MathContext QUOTIENT = new MathContext(80);

    private Numbers() {}

    public static boolean isNumber(@Nullable Object value) {
        return value instanceof Number || value instanceof Boolean;
    }

    public static boolean isInteger(@Nullable Object value) {
        return isNumber(value) && !(value instanceof Double);
    }

    public static Number require(@Nullable Object value) {
        if (value instanceof Number number) {
            return number;
        } else if (value instanceof Boolean flag) {
            return flag ? 1L : 0L;
        }
        throw Values.wrongType(value, "a number");
    }

    public static BigInteger big(@Nullable Object integer) {
        if (!isInteger(integer)) {
            throw Values.wrongType(integer, "an integer");
        }
        return integer instanceof BigInteger big
                ? big
                : BigInteger.valueOf(require(integer).longValue());
    }

    /** An integer used as a position or count. Larger ones act as the largest int, which is past every limit. */
    public static int index(@Nullable Object integer) {
        long value = integer instanceof Long small ? small : (long) big(integer).doubleValue();
        return (int) Math.max(-Integer.MAX_VALUE, Math.min(Integer.MAX_VALUE, value));
    }

    public static Number narrow(BigInteger integer) {
        Limits.checkInteger(integer.bitLength());
        return integer.bitLength() < Long.SIZE ? Long.valueOf(integer.longValue()) : integer;
    }

    public static double toDouble(Number number) {
        double value = number.doubleValue();
        if (Double.isInfinite(value) && !(number instanceof Double)) {
            throw new TemplateException("the number is too large for a float");
        }
        return value;
    }

    /** Python's {@code int} of a number. */
    public static Number truncate(Number number) {
        return number instanceof Double ? narrow(exact(number).toBigInteger()) : number;
    }

    public static BigDecimal exact(Number number) {
        if (!(number instanceof Double value)) {
            return new BigDecimal(big(number));
        } else if (!Double.isFinite(value)) {
            throw new TemplateException("expected a finite number but found " + Floats.repr(value));
        }
        return new BigDecimal(value);
    }

    public static Number negate(Number number) {
        return number instanceof Double value
                ? Double.valueOf(-value)
                : narrow(big(number).negate());
    }

    /** Negative, zero or positive; NaN if either is. */
    static double compare(Number left, Number right) {
        if (left instanceof Long a && right instanceof Long b) {
            return Long.compare(a, b);
        } else if (left instanceof Double a && !Double.isFinite(a)) {
            return right instanceof Double b && a.doubleValue() == b.doubleValue()
                    ? 0
                    : right instanceof Double b ? a - b : a;
        } else if (right instanceof Double b && !Double.isFinite(b)) {
            return -b;
        }
        return exact(left).compareTo(exact(right));
    }

    public static Number apply(String operator, Number left, Number right, Rendering rendering) {
        if ((operator.charAt(0) == '/' || operator.equals("%")) && right.doubleValue() == 0) {
            throw new TemplateException("division by zero");
        } else if (left instanceof Double
                || right instanceof Double
                || (operator.equals("**") && right.doubleValue() < 0)) {
            return ofFloats(operator, toDouble(left), toDouble(right));
        } else if (isSmall(left) && isSmall(right) && !operator.equals("**")) {
            return ofSmall(operator, left.longValue(), right.longValue());
        }
        Number result = ofBig(operator, big(left), big(right));
        rendering.spend((big(left).bitLength() + (result instanceof BigInteger big ? big.bitLength() : 0)) / 8);
        return result;
    }

    private static boolean isSmall(Number number) {
        return number instanceof Long value && value == value.intValue();
    }

    private static Number ofSmall(String operator, long a, long b) {
        return switch (operator) {
            case "+" -> Long.valueOf(a + b);
            case "-" -> Long.valueOf(a - b);
            case "*" -> Long.valueOf(a * b);
            case "//" -> Long.valueOf(Math.floorDiv(a, b));
            case "%" -> Long.valueOf(Math.floorMod(a, b));
            default -> Double.valueOf((double) a / (double) b);
        };
    }

    private static Number ofBig(String operator, BigInteger a, BigInteger b) {
        return switch (operator) {
            case "+" -> narrow(a.add(b));
            case "-" -> narrow(a.subtract(b));
            case "*" -> narrow(a.multiply(b));
            case "//" -> narrow(a.subtract(floorMod(a, b)).divide(b));
            case "%" -> narrow(floorMod(a, b));
            case "**" -> power(a, b);
            default -> quotient(a, b);
        };
    }

    private static Double quotient(BigInteger a, BigInteger b) {
        double size =
                toDouble(new BigDecimal(a).divide(new BigDecimal(b), QUOTIENT).abs());
        return a.signum() < 0 == b.signum() < 0 ? size : -size;
    }

    private static BigInteger floorMod(BigInteger a, BigInteger b) {
        return b.signum() > 0 ? a.mod(b) : a.negate().mod(b.negate()).negate();
    }

    private static Number power(BigInteger base, BigInteger exponent) {
        if (base.abs().bitLength() <= 1 && exponent.signum() > 0) {
            return narrow(exponent.testBit(0) ? base : base.abs());
        }
        Limits.checkInteger((base.abs().bitLength() - 1L) * index(exponent));
        return narrow(base.pow(index(exponent)));
    }

    private static double ofFloats(String operator, double a, double b) {
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "//" -> floorDivide(a, b);
            case "%" -> a % b == 0 ? Math.copySign(0, b) : a % b < 0 == b < 0 ? a % b : a % b + b;
            case "**" -> power(a, b);
            default -> a / b;
        };
    }

    private static double floorDivide(double a, double b) {
        double remainder = a % b;
        double quotient = (a - remainder) / b - (remainder != 0 && remainder < 0 != b < 0 ? 1 : 0);
        return quotient == 0 ? Math.copySign(0, a / b) : Math.rint(quotient);
    }

    private static double power(double base, double exponent) {
        double result = base == 1 || (base == -1 && Double.isInfinite(exponent)) ? 1 : Math.pow(base, exponent);
        if (!Double.isFinite(result) && Double.isFinite(base) && Double.isFinite(exponent)) {
            throw new TemplateException("the power is not a finite real number");
        }
        return result;
    }
}
