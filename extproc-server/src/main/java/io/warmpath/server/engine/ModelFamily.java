package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import io.warmpath.engine.EngineAdapter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A row of the table of model families in docs/reference/model-families.md, which a test holds equal to the one here.
 *
 * @param cells by the names of the table's columns
 */
record ModelFamily(Pattern architectures, Map<String, String> cells) {
    /** The first row that matches is a model's. */
    static final List<ModelFamily> ALL = read();

    static Finding describe(String architectures, EngineAdapter engine) {
        return ALL.stream()
                .filter(family -> family.architectures().matcher(architectures).find()
                        && family.cells().containsKey("Hits on " + engine.name()))
                .findFirst()
                .map(family -> Finding.ok("family", family.on(engine)))
                .orElseGet(() -> Finding.off(
                        "family", "not among those that were tested on this engine, so rely on the self-check"));
    }

    private String on(EngineAdapter engine) {
        return "%s. Tokens: %s. Hits: %s. Tokens tested against: %s. The manual's page on model families explains these words"
                .formatted(
                        cells.get("Family"),
                        cells.get("Tokens on " + engine.name()),
                        cells.get("Hits on " + engine.name()),
                        cells.get("Tokens tested against"));
    }

    private static List<ModelFamily> read() {
        List<List<String>> rows;
        try {
            rows = Resources.readLines(Resources.getResource(ModelFamily.class, "model-families.tsv"), UTF_8).stream()
                    .map(Splitter.on('\t')::splitToList)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows.stream()
                .skip(1)
                .map(row -> {
                    Map<String, String> cells = new LinkedHashMap<>();
                    IntStream.range(1, row.size())
                            .forEach(column -> cells.put(rows.get(0).get(column), row.get(column)));
                    return new ModelFamily(Pattern.compile(row.get(0)), cells);
                })
                .toList();
    }
}
