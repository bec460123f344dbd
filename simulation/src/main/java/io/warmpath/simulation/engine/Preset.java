package io.warmpath.simulation.engine;

import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A model on its GPUs under vLLM, as {@code scripts/fit-presets.py} fitted it.
 *
 * @param loadTokenNanos the time to load one token's KV state from CPU memory
 */
public record Preset(String name, int cacheTokens, Timing timing, double loadTokenNanos) {
    /** For workers that name no preset: roughly 8 billion parameters on one 80 GB GPU. */
    public static final Preset GENERIC = new Preset("generic", 512_000, Timing.GPU, 4096);

    public static final List<Preset> ALL = read();

    /** Throws {@link InvalidSettingException} if there is none of that name. */
    public static Preset named(String name) {
        return ALL.stream()
                .filter(preset -> preset.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new InvalidSettingException("preset: expected one of "
                        + ALL.stream().map(Preset::name).collect(Collectors.joining(", ")) + ", not '" + name + "'"));
    }

    private static List<Preset> read() {
        try (InputStream in = Objects.requireNonNull(Preset.class.getResourceAsStream("presets.tsv"))) {
            Stream<Preset> fitted = new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> parse(line.split("\t", -1)));
            return Stream.concat(Stream.of(GENERIC), fitted).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Preset parse(String[] columns) {
        double[] nanos =
                Arrays.stream(columns, 2, 10).mapToDouble(Double::parseDouble).toArray();
        Timing timing = new Timing(
                new Timing.Prefill(nanos[0], nanos[1], nanos[2]),
                new Timing.Decode(nanos[3], nanos[4], nanos[5], 0),
                nanos[6]);
        return new Preset(columns[0], Integer.parseInt(columns[1]), timing, nanos[7]);
    }
}
