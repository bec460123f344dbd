package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The filters that compare items by a key. They ignore the case of strings unless told otherwise. */
final class OrderingFilters {
    private record Keyed(@Nullable Object key, @Nullable Object item) {}

    private OrderingFilters() {}

    static void addTo(Builtin.Table table) {
        table.define("sort(reverse?, case_sensitive?, attribute?)", OrderingFilters::sort);
        table.define("dictsort(case_sensitive?, by?, reverse?)", OrderingFilters::sortDict);
        table.define("min(case_sensitive?, attribute?)", call -> extreme(call, Comparison.LESS));
        table.define("max(case_sensitive?, attribute?)", call -> extreme(call, Comparison.GREATER));
        table.define("unique(case_sensitive?, attribute?)", OrderingFilters::unique);
        table.define("groupby(attribute, default?, case_sensitive?)", OrderingFilters::groupBy);
    }

    private static Generator.Mapper key(
            @Nullable Object attribute, @Nullable Object fallback, boolean caseSensitive, Rendering rendering) {
        AttributePath path = new AttributePath(attribute, fallback, rendering);
        return item -> {
            Object key = path.apply(item);
            return caseSensitive || !Values.isText(key)
                    ? key
                    : LetterCase.map(rendering.spendOn(Values.text(key)), LetterCase.Mapping.LOWER);
        };
    }

    private static List<Keyed> sorted(List<?> items, Generator.Mapper key, boolean reverse, Rendering rendering) {
        Comparator<Keyed> order = (a, b) -> Comparison.compare(a.key(), b.key(), rendering);
        return Comparison.sorted(
                items.stream().map(item -> new Keyed(key.apply(item), item)).toList(),
                reverse ? order.reversed() : order);
    }

    private static List<?> items(List<Keyed> keyed) {
        return keyed.stream().map(Keyed::item).toList();
    }

    private static List<?> sort(Call call) {
        List<?> attributes = Values.isText(call.get(2))
                ? Strings.split(call.string(2), ",", -1)
                : Collections.singletonList(call.get(2));
        List<Generator.Mapper> keys = attributes.stream()
                .map(attribute -> key(attribute, null, call.flag(1), call.rendering()))
                .toList();
        Generator.Mapper allKeys =
                item -> keys.stream().map(key -> key.apply(item)).toList();
        return items(sorted(call.items(), allKeys, call.integer(0, 0) != 0, call.rendering()));
    }

    private static List<?> sortDict(Call call) {
        long position = List.of("key", "value").indexOf(Values.text(call.get(1, "key")));
        if (position < 0) {
            throw new TemplateException("dictsort sorts by 'key' or by 'value'");
        }
        List<?> pairs = Values.list(new DictView(Dicts.require(call.subject()), DictView.Part.ITEMS), call.rendering());
        Generator.Mapper key = key(position, null, call.flag(0), call.rendering());
        return items(sorted(pairs, key, call.integer(2, 0) != 0, call.rendering()));
    }

    private static @Nullable Object extreme(Call call, Comparison beats) {
        Generator.Mapper key = key(call.get(1), null, call.flag(0), call.rendering());
        Keyed best = null;
        for (Object item : call.items()) {
            Keyed next = new Keyed(key.apply(item), item);
            if (best == null || beats.holds(next.key(), best.key(), call.rendering())) {
                best = next;
            }
        }
        return best == null ? new Undefined("the sequence is empty") : best.item();
    }

    private static Generator unique(Call call) {
        Generator.Mapper key = key(call.get(1), null, call.flag(0), call.rendering());
        Set<@Nullable Object> seen = new HashSet<>();
        return Generator.filtering(
                () -> Values.iterator(call.subject()),
                call.rendering(),
                item -> seen.add(Dicts.canonical(key.apply(item), call.rendering())));
    }

    private static List<?> groupBy(Call call) {
        Rendering rendering = call.rendering();
        List<Keyed> all =
                sorted(call.items(), key(call.get(0), call.get(1), call.flag(2), rendering), false, rendering);
        AttributePath label = new AttributePath(call.get(0), call.get(1), rendering);
        List<Tuple> groups = new ArrayList<>();
        int start = 0;
        for (int end = 1; end <= all.size(); end++) {
            if (end == all.size()
                    || !Comparison.equal(all.get(start).key(), all.get(end).key(), rendering)) {
                groups.add(new Tuple.Group(label.apply(all.get(start).item()), items(all.subList(start, end))));
                start = end;
            }
        }
        return groups;
    }
}
