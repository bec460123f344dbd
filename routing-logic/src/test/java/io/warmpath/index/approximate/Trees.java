package io.warmpath.index.approximate;

/** Looks inside a {@link BlockRadixTree}. */
final class Trees {
    private Trees() {}

    static int runCount(BlockRadixTree<?> tree) {
        return runsBelow(tree.root);
    }

    private static int runsBelow(BlockRadixTree.Run<?> run) {
        return run.children.values().stream()
                .mapToInt(child -> 1 + runsBelow(child))
                .sum();
    }
}
