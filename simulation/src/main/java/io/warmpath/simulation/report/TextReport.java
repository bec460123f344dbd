package io.warmpath.simulation.report;

import io.warmpath.simulation.replay.Comparison;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A comparison for a terminal. */
public final class TextReport {
    private TextReport() {}

    public static String of(Comparison comparison) {
        List<String> paragraphs = new ArrayList<>(List.of(
                String.join("\n", Recommendation.of(comparison)),
                "This rests on:\n- " + String.join("\n- ", Summary.basis(comparison))));
        Table.of(comparison).forEach(table -> paragraphs.add(aligned(table)));
        paragraphs.add(String.join("\n", Summary.LEGEND));
        paragraphs.add(String.join("\n", Summary.contenders(comparison)));
        return String.join("\n\n", paragraphs).stripTrailing() + "\n";
    }

    private static String aligned(Table table) {
        int[] widths = new int[table.rows().get(0).size()];
        table.rows()
                .forEach(row -> Arrays.setAll(
                        widths, i -> Math.max(widths[i], row.get(i).length())));
        StringBuilder text = new StringBuilder(table.title());
        for (List<String> row : table.rows()) {
            text.append('\n')
                    .append(row.get(0))
                    .append(" ".repeat(widths[0] - row.get(0).length()));
            for (int i = 1; i < widths.length; i++) {
                text.append(" ".repeat(2 + widths[i] - row.get(i).length())).append(row.get(i));
            }
        }
        return text.toString();
    }
}
