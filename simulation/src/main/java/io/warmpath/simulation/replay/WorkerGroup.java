package io.warmpath.simulation.replay;

import io.warmpath.fleet.Role;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Preset;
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
    private static final List<String> KEYS = List.of(
            "cache",
            "prefill",
            "decode",
            "batch",
            "block",
            "join",
            "preset",
            "depth",
            "offload",
            "load",
            "crash",
            "down",
            "errors",
            "role",
            "transfer");
    private static final int MAX_TOKENS = 100_000_000;
    private static final int MAX_SECONDS = 86_400;
    private static final int MAX_SEQUENCES = 256;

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
        Preset preset = Preset.named(values.getOrDefault("preset", Preset.GENERIC.name()));
        int block = whole("block", 64, 1, 4096);
        int cache = whole("cache", preset.cacheTokens(), block, MAX_TOKENS);
        EngineSpec engine = new EngineSpec(
                block,
                cache / block,
                MAX_SEQUENCES,
                whole("batch", 8192, 256, 1_000_000),
                timing(preset.timing()),
                offload(preset, block));
        int join = whole("join", 0, 0, MAX_SECONDS);
        EngineSpec.Link link = new EngineSpec.Link(
                EngineSpec.Link.DEFAULT.fixedNanos(),
                1e9 / number("transfer", 1e9 / preset.loadTokenNanos(), 100, MAX_TOKENS));
        return new WorkerSpec(engine, Duration.ofSeconds(join), faults(join), role(), link);
    }

    private Role role() {
        String name = values.getOrDefault("role", "decode");
        return Arrays.stream(Role.values())
                .filter(role -> role.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new InvalidSettingException("role: expected decode or prefill, not '" + name + "'"));
    }

    private Timing timing(Timing usual) {
        double prefill = usual.prefillTokensPerSecond();
        double decode = usual.emptyDecodeMillis();
        Timing timing = usual.faster(
                number("prefill", prefill, 100, 10_000_000) / prefill, decode / number("decode", decode, 0.1, 1000));
        return values.containsKey("depth") ? timing.doublingAt(whole("depth", 0, 100, MAX_TOKENS)) : timing;
    }

    private EngineSpec.Offload offload(Preset preset, int block) {
        requireFor("load", "offload");
        int blocks = whole("offload", 0, block, MAX_TOKENS) / block;
        return blocks == 0
                ? EngineSpec.Offload.NONE
                : new EngineSpec.Offload(blocks, 1e9 / number("load", 1e9 / preset.loadTokenNanos(), 100, MAX_TOKENS));
    }

    private WorkerSpec.Faults faults(int joinSeconds) {
        requireFor("down", "crash");
        double errorShare = number("errors", 0, 0, 100) / 100;
        return values.containsKey("crash")
                ? new WorkerSpec.Faults(
                        Duration.ofSeconds(whole("crash", 0, joinSeconds + 1, MAX_SECONDS)),
                        Duration.ofSeconds(whole("down", 60, 1, MAX_SECONDS)),
                        errorShare)
                : new WorkerSpec.Faults(null, Duration.ZERO, errorShare);
    }

    private void requireFor(String key, String needed) {
        if (values.containsKey(key) && !values.containsKey(needed)) {
            throw new InvalidSettingException(key + ": has no effect without " + needed);
        }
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
