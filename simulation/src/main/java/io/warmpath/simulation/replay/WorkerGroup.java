package io.warmpath.simulation.replay;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads a group of identical workers, written {@code COUNT[,KEY=VALUE]...}. */
public final class WorkerGroup {
    private static final List<String> KEYS = List.of("cache", "prefill", "decode", "batch", "block", "join");

    private final Map<String, String> values = new HashMap<>();

    private WorkerGroup() {}

    public static List<WorkerSpec> parse(String text) {
        String[] parts = text.split(",", -1);
        WorkerGroup group = new WorkerGroup();
        Arrays.stream(parts).skip(1).forEach(group::put);
        group.values.put("count", parts[0].strip());
        return Collections.nCopies(group.whole("count", 0, 1, Scenario.MAX_WORKERS), group.spec());
    }

    private void put(String pair) {
        String[] sides = pair.split("=", 2);
        String key = sides[0].strip().toLowerCase(Locale.ROOT);
        if (sides.length < 2 || !KEYS.contains(key)) {
            throw new InvalidSettingException(
                    "expected KEY=VALUE with one of " + String.join(", ", KEYS) + ", not '" + pair + "'");
        }
        if (values.put(key, sides[1].strip()) != null) {
            throw new InvalidSettingException(key + ": given twice");
        }
    }

    private WorkerSpec spec() {
        EngineSpec usual = WorkerSpec.DEFAULT.engine();
        double usualPrefill = usual.timing().prefillTokensPerSecond();
        double usualDecode = usual.timing().emptyDecodeMillis();
        int block = whole("block", usual.blockSize(), 1, 4096);
        int cache = whole("cache", (int) usual.contextTokens(), block, 100_000_000);
        Timing timing = usual.timing()
                .faster(
                        number("prefill", usualPrefill, 100, 10_000_000) / usualPrefill,
                        usualDecode / number("decode", usualDecode, 0.1, 1000));
        int batch = whole("batch", usual.batchTokens(), 256, 1_000_000);
        EngineSpec engine = new EngineSpec(block, cache / block, usual.maxSequences(), batch, timing);
        return new WorkerSpec(engine, Duration.ofSeconds(whole("join", 0, 0, 86_400)));
    }

    private int whole(String key, int otherwise, int least, int most) {
        double value = number(key, otherwise, least, most);
        if (value != Math.rint(value)) {
            throw new InvalidSettingException(key + ": expected a whole number, not '" + values.get(key) + "'");
        }
        return (int) value;
    }

    private double number(String key, double otherwise, double least, int most) {
        String text = values.get(key);
        if (text == null) {
            return otherwise;
        }
        double value = text.matches("[0-9]+(\\.[0-9]+)?") ? Double.parseDouble(text) : -1;
        if (value < least || value > most) {
            String from = BigDecimal.valueOf(least).stripTrailingZeros().toPlainString();
            throw new InvalidSettingException(key + ": expected " + from + " to " + most + ", not '" + text + "'");
        }
        return value;
    }
}
