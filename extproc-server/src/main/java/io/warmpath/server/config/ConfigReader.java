package io.warmpath.server.config;

import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.RoutingSettings;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a configuration. Every method throws {@link InvalidSettingException} for one that cannot be used. */
public final class ConfigReader {
    private static final int MAX_FILE_CHARACTERS = 8 << 20;
    private static final int MAX_MIB = 1 << 20;
    private static final int HEAP_MIB =
            (int) Math.min(MAX_MIB, Runtime.getRuntime().maxMemory() >> 20);

    private ConfigReader() {}

    public static ServerConfig read(String yaml, String fileName) {
        return read(new StringReader(yaml), Path.of(fileName), Overrides.NONE);
    }

    /** With no file, the flags and the defaults make the whole configuration. */
    public static ServerConfig read(@Nullable Path file, Overrides flags) {
        if (file == null) {
            return read(new StringReader(""), Path.of(""), flags);
        }
        if (!Files.exists(file) || Files.isDirectory(file)) {
            throw new InvalidSettingException(file + ": there is no such file");
        }
        try (Reader text = new UnicodeReader(Files.newInputStream(file))) {
            return read(text, file, flags);
        } catch (IOException e) {
            throw new InvalidSettingException(file + ": cannot be read: " + e);
        }
    }

    private static ServerConfig read(Reader text, Path file, Overrides flags) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        options.setCodePointLimit(MAX_FILE_CHARACTERS);
        options.setMaxAliasesForCollections(WorkerList.MAX_WORKERS);
        try {
            return read(Setting.root(file.toString(), new Yaml(options).compose(text)), file, flags);
        } catch (MarkedYAMLException e) {
            String during = e.getContext() == null ? "" : " (" + e.getContext() + ")";
            throw new InvalidSettingException(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": not valid YAML: " + e.getProblem() + during);
        } catch (YAMLException e) {
            throw new InvalidSettingException(file + ": not YAML text in UTF-8: " + e.getMessage());
        }
    }

    private static ServerConfig read(Setting root, Path file, Overrides flags) {
        Function<String, Setting> top = root.section("workers", "kv_events", "models", "routing", "server", "limits");
        ModelSettings modelSettings = new ModelSettings(file);
        WorkerList workers = new WorkerList(top.apply("kv_events"), flags, modelSettings);
        workers.read(top.apply("workers"));
        Map<String, ModelConfig> models = new LinkedHashMap<>();
        Map<String, PolicySettings> policies = new HashMap<>();
        top.apply("models").entries().forEach((name, model) -> {
            Function<String, Setting> keys = model.section("tokenizer", "template", "chat_template_kwargs", "policy");
            models.put(name, modelSettings.read(keys));
            if (keys.apply("policy").isSet()) {
                policies.put(name, PolicyReader.read(keys.apply("policy")));
            }
        });
        Function<String, Setting> routing = top.apply("routing")
                .section(
                        "policy",
                        "self_check",
                        "decision_headers",
                        "deadline_ms",
                        "session_header",
                        "session_from_prompt_cache_key",
                        "prefer_loaded_adapters");
        return new ServerConfig(
                workers.workers(),
                models,
                new ModelConfig(flags.tokenizer(), null, Map.of()),
                routing(routing, policies, flags.serving()),
                routing.apply("decision_headers").flag(false) || flags.serving().decisionHeaders(),
                listeners(top.apply("server"), flags.serving()),
                limits(top.apply("limits")),
                workers.warnings());
    }

    private static RoutingSettings routing(
            Function<String, Setting> keys, Map<String, PolicySettings> byModel, Overrides.Serving flags) {
        PolicySettings inFile = PolicyReader.read(keys.apply("policy"));
        PolicyName given = flags.policy();
        Setting header = keys.apply("session_header");
        int defaultMillis = (int) RoutingSettings.DEFAULT_DEADLINE.toMillis();
        return new RoutingSettings(
                given == null || given == inFile.name() ? inFile : PolicySettings.defaultsOf(given),
                given == null ? Map.copyOf(byModel) : Map.of(),
                new AffinitySettings(
                        header.isSet() ? header.parsed("a header's name", ConfigReader::headerName) : null,
                        keys.apply("session_from_prompt_cache_key").flag(AffinitySettings.DEFAULTS.promptCacheKey()),
                        keys.apply("prefer_loaded_adapters").flag(AffinitySettings.DEFAULTS.loadedAdapters())),
                keys.apply("self_check").flag(true) && !flags.noSelfCheck(),
                Duration.ofMillis(keys.apply("deadline_ms").number(1, 60_000, defaultMillis)));
    }

    private static String headerName(String text) {
        if (!text.matches("[\\w.-]+")) {
            throw new InvalidSettingException("expected a header's name, such as x-session-id, not '" + text + "'");
        }
        return text.toLowerCase(Locale.ROOT);
    }

    private static ServerConfig.Listeners listeners(Setting section, Overrides.Serving flags) {
        Function<String, Setting> keys =
                section.section("bind", "port", "health_port", "metrics_port", "drain_seconds");
        Setting bind = keys.apply("bind");
        InetAddress inFile = bind.isSet() ? bind.parsed("an IP address", Addresses::host) : Addresses.host("127.0.0.1");
        int port = keys.apply("port").number(0, 65535, 9002);
        int healthPort = keys.apply("health_port").number(0, 65535, 9003);
        int metricsPort = keys.apply("metrics_port").number(0, 65535, 9090);
        if ((port != 0 && (port == healthPort || port == metricsPort))
                || (healthPort != 0 && healthPort == metricsPort)) {
            throw section.error("port, health_port and metrics_port must differ, but are " + port + ", " + healthPort
                    + " and " + metricsPort);
        }
        return new ServerConfig.Listeners(
                Objects.requireNonNullElse(flags.bind(), inFile),
                port,
                healthPort,
                metricsPort,
                Duration.ofSeconds(keys.apply("drain_seconds").number(0, 3600, 25)));
    }

    private static ServerConfig.Limits limits(Setting section) {
        Function<String, Setting> keys = section.section("max_body_mib", "held_mib", "segment_cache_mib");
        return new ServerConfig.Limits(
                keys.apply("max_body_mib").number(1, 256, 32) << 20,
                (long) keys.apply("held_mib").number(1, MAX_MIB, Math.min(512, HEAP_MIB / 2)) << 20,
                (long) keys.apply("segment_cache_mib").number(0, MAX_MIB, Math.min(256, HEAP_MIB / 8)) << 20);
    }
}
