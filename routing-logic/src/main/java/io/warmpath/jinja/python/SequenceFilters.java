package io.warmpath.jinja.python;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The filters that pick from, map, cut up or fold a sequence. */
final class SequenceFilters {
    private static final Undefined EMPTY = new Undefined("the sequence is empty");

    private SequenceFilters() {}

    static void addTo(Builtin.Table table) {
        table.define("list()", call -> new ArrayList<>(call.items()));
        table.define("first()", SequenceFilters::first);
        table.define("last()", SequenceFilters::last);
        table.define("reverse()", SequenceFilters::reverse);
        table.define("items()", call -> Generator.of(() -> pairs(call.subject()), call.rendering()));
        table.define("join(d?, attribute?)", SequenceFilters::join);
        table.define("sum(attribute?, start?)", SequenceFilters::sum);
        table.define("map(*)", call -> deferred(call, () -> map(call)));
        table.define("select(*)", call -> deferred(call, () -> select(call, false, true)));
        table.define("reject(*)", call -> deferred(call, () -> select(call, false, false)));
        table.define("selectattr(*)", call -> deferred(call, () -> select(call, true, true)));
        table.define("rejectattr(*)", call -> deferred(call, () -> select(call, true, false)));
        table.define("batch(linecount, fill_with?)", call -> Generator.of(() -> batches(call), call.rendering()));
        table.define("slice(slices, fill_with?)", call -> Generator.of(() -> slices(call), call.rendering()));
    }

    private static @Nullable Object first(Call call) {
        Iterator<?> items = Values.iterator(call.subject());
        return items.hasNext() ? items.next() : EMPTY;
    }

    private static @Nullable Object last(Call call) {
        Object subject = call.subject();
        if (subject instanceof Generator) {
            throw Values.wrongType(subject, "something with a last item");
        }
        Object indexable = Values.isText(subject) || subject instanceof List ? subject : call.items();
        return Values.isTrue(indexable) ? Subscripts.item(indexable, -1L, call.rendering()) : EMPTY;
    }

    private static Object reverse(Call call) {
        if (Values.isText(call.subject())) {
            return call.likeSubject(Strings.reverse(call.text()));
        }
        List<?> items = new ArrayList<>(call.items());
        Collections.reverse(items);
        return call.subject() instanceof Generator ? items : Generator.of(items::iterator, call.rendering());
    }

    private static Iterator<?> pairs(@Nullable Object dict) {
        return dict instanceof Undefined
                ? Collections.emptyIterator()
                : new DictView(Dicts.require(dict), DictView.Part.ITEMS).iterator();
    }

    private static String join(Call call) {
        AttributePath path = new AttributePath(call.get(1), null, call.rendering());
        List<String> parts = new ArrayList<>();
        for (Object item : call.items()) {
            parts.add(call.rendering().spendOn(Printing.str(path.apply(item))));
        }
        return call.rendering().spendOn(Strings.join(Printing.str(call.get(0, "")), parts));
    }

    private static @Nullable Object sum(Call call) {
        AttributePath path = new AttributePath(call.get(0), null, call.rendering());
        Object sum = call.get(1, 0L);
        if (Values.isText(sum)) {
            throw new TemplateException("sum cannot add strings");
        }
        for (Object item : call.items()) {
            sum = Operators.add(sum, path.apply(item), call.rendering());
        }
        return sum;
    }

    /** These filters take any false value, None included, for an empty sequence. */
    private static Generator deferred(Call call, Supplier<Iterator<?>> opener) {
        return Generator.of(
                () -> Values.isTrue(call.subject()) ? opener.get() : Collections.emptyIterator(), call.rendering());
    }

    private static Generator map(Call call) {
        Arguments arguments = call.arguments();
        Rendering rendering = call.rendering();
        Map<String, ?> named = arguments.named();
        Generator.Mapper mapper;
        if (!arguments.positional().isEmpty()) {
            Arguments rest = arguments.skip(1);
            mapper = item -> Rope.flatten(Filters.TABLE.require(call.get(0)).apply(item, rest, rendering), rendering);
        } else if (named.containsKey("attribute")
                && Set.of("attribute", "default").containsAll(named.keySet())) {
            mapper = new AttributePath(named.get("attribute"), named.get("default"), rendering);
        } else {
            throw new TemplateException("map needs a filter's name, or an attribute and perhaps a default");
        }
        return Generator.mapping(() -> Values.iterator(call.subject()), rendering, mapper);
    }

    private static Generator select(Call call, boolean byAttribute, boolean wanted) {
        int given = call.arguments().positional().size();
        int testAt = byAttribute ? 1 : 0;
        if (given < testAt) {
            throw new TemplateException(call.builtin().name() + " needs an attribute");
        }
        AttributePath path = new AttributePath(byAttribute ? call.get(0) : null, null, call.rendering());
        Arguments rest = call.arguments().skip(Math.min(given, testAt + 1));
        return Generator.filtering(() -> Values.iterator(call.subject()), call.rendering(), item -> {
            Object value = path.apply(item);
            Object result = given == testAt
                    ? value
                    : Predicates.TABLE.require(call.get(testAt)).apply(value, rest, call.rendering());
            return Values.isTrue(result) == wanted;
        });
    }

    private static Iterator<?> batches(Call call) {
        int size = call.integer(0, 0);
        List<List<@Nullable Object>> batches = new ArrayList<>();
        List<@Nullable Object> batch = new ArrayList<>();
        for (Object item : call.items()) {
            if (batch.size() == size) {
                batches.add(batch);
                batch = new ArrayList<>();
            }
            batch.add(item);
        }
        if (!batch.isEmpty()) {
            if (call.get(1) != null && batch.size() < size) {
                call.rendering().spend(Limits.checkList(size));
                batch.addAll(Collections.nCopies(size - batch.size(), call.get(1)));
            }
            batches.add(batch);
        }
        return batches.iterator();
    }

    private static Iterator<?> slices(Call call) {
        List<?> items = call.items();
        int count = Limits.checkList(call.integer(0, 0));
        if (count == 0) {
            throw new TemplateException("cannot cut into zero slices");
        }
        call.rendering().spend(Math.max(0, count));
        List<List<@Nullable Object>> slices = new ArrayList<>();
        for (int i = 0, from = 0; i < count; i++) {
            boolean isLonger = i < items.size() % count;
            int to = from + items.size() / count + (isLonger ? 1 : 0);
            List<@Nullable Object> slice = new ArrayList<>(items.subList(from, to));
            if (call.get(1) != null && !isLonger) {
                slice.add(call.get(1));
            }
            slices.add(slice);
            from = to;
        }
        return slices.iterator();
    }
}
