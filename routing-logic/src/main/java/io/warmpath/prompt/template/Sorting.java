package io.warmpath.prompt.template;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Stable sorting that fails as a template does. */
final class Sorting {
    private Sorting() {}

    static <T> List<T> sorted(Collection<T> items, Comparator<? super T> order) {
        List<T> sorted = new ArrayList<>(items);
        try {
            sorted.sort(order);
        } catch (IllegalArgumentException e) {
            throw new TemplateException("the items have no consistent order");
        }
        return sorted;
    }
}
