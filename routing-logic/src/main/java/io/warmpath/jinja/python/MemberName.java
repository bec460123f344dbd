package io.warmpath.jinja.python;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A name after a dot or in brackets, with the methods that it could mean looked up in advance. */
public final class MemberName {
    /** Methods that would change a dict. The sandbox hides them, and with them any item of the same name. */
    private static final Set<String> DICT_MUTATORS = Set.of("clear", "pop", "popitem", "setdefault", "update");

    private static final Set<String> LIST_MUTATORS = Set.of("append", "extend", "insert", "remove", "reverse", "sort");

    private final String text;
    private final Undefined missing;
    private final boolean mutatesDict;
    private final @Nullable Builtin ofString;
    private final @Nullable Builtin ofDict;
    private final @Nullable Builtin ofList;

    public MemberName(String text) {
        this.text = text;
        this.mutatesDict = DICT_MUTATORS.contains(text);
        this.missing = new Undefined(
                mutatesDict || LIST_MUTATORS.contains(text)
                        ? "'" + text + "' is not available: a template cannot change lists or dicts"
                        : "there is no attribute or item '" + text + "'");
        this.ofString = StringMethods.TABLE.find(text);
        this.ofDict = CollectionMethods.DICT.find(text);
        this.ofList = CollectionMethods.LIST.find(text);
    }

    public String text() {
        return text;
    }

    public @Nullable Builtin methodOf(@Nullable Object owner) {
        if (Values.isText(owner)) {
            return ofString;
        } else if (owner instanceof Map) {
            return ofDict;
        }
        boolean onlyOfLists = text.equals("copy") && (owner instanceof Tuple || owner instanceof Range);
        return ofList != null && owner instanceof List && !onlyOfLists ? ofList : null;
    }

    /** The attribute or item; where both exist, the item if it was asked for in brackets. May be a {@link Rope}. */
    public @Nullable Object readLazily(@Nullable Object owner, boolean isSubscript) {
        if (owner instanceof Namespace namespace) {
            return namespace.attribute(text, missing);
        }
        if (owner instanceof Map<?, ?> dict) {
            if (ofDict == null && !mutatesDict) {
                return Dicts.valueOr(dict, text, missing);
            } else if (isSubscript && dict.containsKey(text)) {
                return dict.get(text);
            }
        }
        return attributeLazily(owner);
    }

    @Nullable
    Object attributeLazily(@Nullable Object owner) {
        if (owner instanceof Undefined undefined) {
            throw undefined.failure();
        }
        Builtin method = methodOf(owner);
        if (method != null) {
            return new Builtin.Bound(method, owner);
        }
        return owner instanceof HasAttributes object ? object.attribute(text, missing) : missing;
    }
}
