package io.warmpath.server.config;

import com.google.common.net.InternetDomainName;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the default pool and the named ones. */
final class PoolReader {
    private static final int MAX_POOLS = 64;
    private static final int MAX_MODEL_WEIGHT = 10_000;
    private static final int ENGINE_PORT = 8000;

    private final Path file;
    private final WorkerList workers;
    private final List<PoolConfig> pools = new ArrayList<>();

    PoolReader(Path file, WorkerList workers) {
        this.file = file;
        this.workers = workers;
    }

    List<PoolConfig> read(Function<String, Setting> top, @Nullable List<String> flag) {
        Members usual = flag == null ? members(top) : new Members.Listed(workers.ofFlag(flag, top.apply("workers")));
        if (usual != null && !usual.equals(new Members.Listed(List.of()))) {
            Setting edsFile = top.apply("eds_file");
            add(new PoolConfig(PoolConfig.DEFAULT, usual, edsFile.pathBeside(file), 0, null, Map.of()), edsFile);
        }
        top.apply("pools").entries().forEach(this::readNamed);
        if (pools.isEmpty()) {
            throw new InvalidSettingException(
                    "no workers: give --workers HOST:PORT,... or a --config file with 'workers', 'discovery' or 'pools'");
        }
        return List.copyOf(pools);
    }

    private void readNamed(String name, Setting pool) {
        if (!name.matches("[a-z0-9][a-z0-9-]{0,62}") || name.equals(PoolConfig.DEFAULT)) {
            throw pool.error("a pool's name has lower-case letters, digits and '-', and is not 'default'");
        }
        Function<String, Setting> keys = pool.section("workers", "discovery", "eds_file", "weight", "host", "models");
        Members members = members(keys);
        if (members == null) {
            throw pool.error("a pool needs 'workers' or 'discovery'");
        }
        Setting host = keys.apply("host");
        Path edsFile = keys.apply("eds_file").pathBeside(file);
        int weight = keys.apply("weight").number(0, 100, 0);
        String hostName = host.isSet() ? host.parsed("a host name", PoolReader::hostName) : null;
        add(new PoolConfig(name, members, edsFile, weight, hostName, models(keys.apply("models"))), pool);
    }

    /** A list of names, or names with weights. */
    private static Map<String, Integer> models(Setting setting) {
        Map<String, Integer> weights = new LinkedHashMap<>();
        if (setting.isMapping()) {
            setting.entries().forEach((model, weight) -> weights.put(model, (int) weight.whole(0, MAX_MODEL_WEIGHT)));
        } else {
            setting.items().forEach(model -> weights.put(model.scalar("a model's name"), 100));
        }
        weights.values().removeIf(weight -> weight == 0);
        return Collections.unmodifiableMap(weights);
    }

    private void add(PoolConfig pool, Setting place) {
        for (PoolConfig other : pools) {
            if (pool.edsFile() != null && pool.edsFile().equals(other.edsFile())) {
                throw place.error("pool '" + other.name() + "' has the same eds_file");
            }
            if (pool.host() != null && pool.host().equals(other.host())) {
                throw place.error("pool '" + other.name() + "' has the same host");
            }
        }
        Path eds = pool.edsFile();
        if (eds != null
                && (eds.equals(file.toAbsolutePath().normalize())
                        || pool.members().equals(new Members.InFile(eds)))) {
            throw place.error("Warmpath overwrites the eds_file, so it cannot be a file that it reads");
        }
        pools.add(pool);
        if (pools.stream().mapToInt(PoolConfig::weight).sum() > 100) {
            throw place.error("the pools' weights are percentages, and add up to more than 100");
        }
        if (pools.size() > MAX_POOLS) {
            throw place.error("at most " + MAX_POOLS + " pools are allowed");
        }
    }

    private @Nullable Members members(Function<String, Setting> keys) {
        Setting listed = keys.apply("workers");
        Setting discovery = keys.apply("discovery");
        if (listed.isSet() && discovery.isSet()) {
            throw discovery.error("a pool has either 'workers' or 'discovery'; keep one");
        }
        if (discovery.isSet()) {
            return discovered(discovery);
        }
        return listed.isSet() ? new Members.Listed(workers.read(listed)) : null;
    }

    private Members discovered(Setting section) {
        Function<String, Setting> keys =
                section.section("file", "dns", "selector", "inference_pool", "namespace", "port");
        List<String> kinds = Stream.of("file", "dns", "selector", "inference_pool")
                .filter(key -> keys.apply(key).isSet())
                .toList();
        if (kinds.size() != 1) {
            throw section.error("needs exactly one of file, dns, selector and inference_pool");
        }
        String kind = kinds.get(0);
        Setting source = keys.apply(kind);
        Setting space = keys.apply("namespace");
        if (keys.apply("port").isSet() && !kind.equals("selector")) {
            throw keys.apply("port").error("goes only with 'selector'");
        }
        if (space.isSet() && (kind.equals("file") || kind.equals("dns"))) {
            throw space.error("goes only with 'selector' or 'inference_pool'");
        }
        String namespace = space.isSet() ? space.parsed("a namespace", PoolReader::hostName) : null;
        return switch (kind) {
            case "file" -> new Members.InFile(Objects.requireNonNull(source.pathBeside(file)));
            case "dns" -> source.parsed("NAME:PORT", PoolReader::byDns);
            case "selector" ->
                new Members.Pods(
                        namespace,
                        source.scalar("labels, such as app=vllm"),
                        List.of(keys.apply("port").number(1, 65535, ENGINE_PORT)));
            default ->
                new Members.OfInferencePool(namespace, source.parsed("an InferencePool's name", PoolReader::hostName));
        };
    }

    private static Members byDns(String text) {
        InetSocketAddress name = Addresses.unresolved(text);
        return new Members.ByDns(hostName(name.getHostString()), name.getPort());
    }

    private static String hostName(String text) {
        if (!InternetDomainName.isValid(text)) {
            throw new InvalidSettingException("'" + text + "' is not a DNS name");
        }
        return text.toLowerCase(Locale.ROOT);
    }
}
