package io.warmpath.jinja.python;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Python's {@code str.format}, with fields read through the sandbox. */
final class BraceFormat {
    private static final Pattern FIELD = Pattern.compile(
            "\\{\\{|}}|\\{([^{}!:.\\[]*+)((?:\\.\\w++|\\[[^\\]]++])*+)(?:!([rsa]))?(?::((?:[^{}]|\\{[^{}]*+})*+))?}|[{}]");
    private static final Pattern STEP = Pattern.compile("\\.(\\w+)|\\[([^\\]]+)]");
    private static final Pattern SPEC = Pattern.compile(
            "(?s)(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ]?)(?<alternate>#?)(?<zero>0?)(?<width>\\d*+)"
                    + "(?<grouping>[,_]?)(?:\\.(?<precision>\\d+))?(?<type>[a-zA-Z%]?)");

    private final Arguments arguments;
    private final Rendering rendering;
    private int automatic;
    private boolean numbered;

    private BraceFormat(Arguments arguments, Rendering rendering) {
        this.arguments = arguments;
        this.rendering = rendering;
    }

    static Object format(Call call, Arguments arguments) {
        BraceFormat formatter = new BraceFormat(arguments, call.rendering());
        return call.likeSubject(formatter.expand(call.text(), call.lazySubject() instanceof Markup));
    }

    private String expand(String format, boolean escapes) {
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (Matcher field = FIELD.matcher(format); field.find(); copied = field.end()) {
            rendering.spend(1);
            out.append(format, copied, field.start());
            if (field.group(1) != null) {
                Object value = convert(follow(argument(field.group(1)), field.group(2)), field.group(3));
                String text = layOut(value, field.group(4) == null ? "" : expand(field.group(4), false));
                out.append(
                        escapes && !(value instanceof Markup)
                                ? Markup.escape(text).text()
                                : text);
            } else if (field.group().length() == 2) {
                out.append(field.group().charAt(0));
            } else {
                throw new TemplateException("the format has an unmatched brace or an invalid field");
            }
            Limits.checkText(out.length());
        }
        return out.append(format, copied, format.length()).toString();
    }

    private @Nullable Object argument(String name) {
        if (name.chars().allMatch(Character::isDigit)) {
            numbered |= !name.isEmpty();
            int index = name.isEmpty() ? automatic++ : FormatSpec.size(name);
            if (numbered && automatic > 0) {
                throw new TemplateException("the format mixes numbered and unnumbered fields");
            } else if (index < arguments.positional().size()) {
                return arguments.positional().get(index);
            }
        } else if (arguments.named().containsKey(name)) {
            return arguments.named().get(name);
        }
        throw new TemplateException("the format has no value for {" + name + "}");
    }

    private @Nullable Object follow(@Nullable Object start, String path) {
        Object value = start;
        for (Matcher step = STEP.matcher(path); step.find(); ) {
            value = step.group(1) != null
                    ? Rope.flatten(new MemberName(step.group(1)).readLazily(value, false), rendering)
                    : Subscripts.item(value, AttributePath.key(step.group(2)), rendering);
        }
        return value;
    }

    private static @Nullable Object convert(@Nullable Object value, @Nullable String conversion) {
        if (conversion == null) {
            return value;
        }
        return conversion.equals("s")
                ? Printing.str(value)
                : conversion.equals("r") ? Printing.repr(value) : Printing.ascii(value);
    }

    private static String layOut(@Nullable Object value, String text) {
        if (text.isEmpty()) {
            return Printing.str(value);
        }
        Matcher parts = SPEC.matcher(text);
        if (parts.matches()) {
            FormatSpec spec = spec(parts, Values.isText(value));
            String type = parts.group("type");
            boolean plain = parts.group("sign").isEmpty()
                    && !spec.alternate()
                    && spec.grouping().isEmpty();
            if (Values.isText(value)) {
                if ("s".contains(type) && plain && spec.alignment() != '=') {
                    return spec.text(Values.text(value));
                }
            } else if (Numbers.isInteger(value) && (type.isEmpty() || "dnboxXc".contains(type))) {
                boolean decimal = "dn".contains(type);
                if (spec.precision() < 0 && type.equals("c") && plain) {
                    return spec.text(FormatSpec.character(value));
                } else if (spec.precision() < 0
                        && !type.equals("c")
                        && (decimal || !spec.grouping().equals(","))) {
                    return spec.integer(Numbers.big(value), decimal ? 'd' : type.charAt(0));
                }
            } else if ("eEfFgGn%".contains(type)) {
                char style = type.isEmpty() ? 'r' : type.equals("n") ? 'g' : type.charAt(0);
                return spec.floating(Numbers.toDouble(Numbers.require(value)), style);
            }
        }
        throw new TemplateException("the format '" + text + "' does not suit " + Values.typeName(value));
    }

    private static FormatSpec spec(Matcher parts, boolean forText) {
        boolean zero = !parts.group("zero").isEmpty();
        return new FormatSpec(
                Objects.requireNonNullElse(parts.group("fill"), zero ? "0" : " "),
                parts.group("align") != null ? parts.group("align").charAt(0) : forText ? '<' : zero ? '=' : '>',
                parts.group("sign").replace("-", ""),
                !parts.group("alternate").isEmpty(),
                FormatSpec.size(parts.group("width")),
                parts.group("grouping"),
                parts.group("precision") == null ? -1 : FormatSpec.size(parts.group("precision")));
    }
}
