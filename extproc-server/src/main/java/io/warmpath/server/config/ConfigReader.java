package io.warmpath.server.config;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import java.io.StringReader;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a configuration. Every method throws {@link InvalidSettingException} for one that cannot be used. */
public final class ConfigReader {

    private static final int MAX_MIB = 1 << 20;

    /** Leaves room to read a request, within the hour to which Envoy's timer can be extended. */
    private static final Duration LONGEST_WAIT_IN_ALL = Duration.ofMinutes(55);

    private static final int LONGEST_WORKER_WAIT_MILLIS = 25 * 60 * 1000;

    private static final int HEAP_MIB =
            (int) Math.min(MAX_MIB, Runtime.getRuntime().maxMemory() >> 20);

    private ConfigReader() {}

    public static ServerConfig read(String yaml, String fileName) {
        Path file = Path.of(fileName);
        return read(YamlFile.parse(new StringReader(yaml), file), file, null, Overrides.NONE);
    }

    /** With no file, the flags and the defaults make the whole configuration. */
    public static ServerConfig read(@Nullable Path file, Overrides flags) {
        return file == null
                ? read(Setting.root("", null), Path.of(""), null, flags)
                : read(YamlFile.read(file), file, file, flags);
    }

    private static ServerConfig read(Setting root, Path file, @Nullable Path onDisk, Overrides flags) {
        Function<String, Setting> top = root.section(
                "workers",
                "discovery",
                "eds_file",
                "pools",
                "kv_events",
                "worker_tls",
                "models",
                "routing",
                "admission",
                "tenants",
                "replicas",
                "observe",
                "server",
                "limits");
        EventPorts eventPorts = EventPorts.read(top.apply("kv_events"), flags);
        WorkerList workers = new WorkerList(eventPorts, file);
        List<PoolConfig> pools = new PoolReader(file, workers).read(top, flags.workers());
        Map<String, Duration> waits = new HashMap<>();
        Map<String, ModelConfig> models = new LinkedHashMap<>();
        Map<String, PolicySettings> policies = new HashMap<>();
        Map<String, Setting> aliases = new LinkedHashMap<>();
        top.apply("models").entries().forEach((name, model) -> {
            Function<String, Setting> keys = model.section(
                    "tokenizer", "template", "chat_template_kwargs", "policy", "wait_for_worker_ms", "aliases");
            aliases.put(name, keys.apply("aliases"));
            waits.put(
                    name, Duration.ofMillis(keys.apply("wait_for_worker_ms").number(0, LONGEST_WORKER_WAIT_MILLIS, 0)));
            models.put(name, ModelConfig.read(keys, file));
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
                        "prefer_loaded_adapters",
                        "shadow",
                        "fallbacks",
                        "prefill_exchange",
                        "remote_prefill_tokens",
                        "prefill_policy",
                        "prefill_timeout_ms",
                        "peer_pull_port");
        ServerConfig.Limits limits = limits(top.apply("limits"));
        AdmissionConfig admission = AdmissionConfig.read(top.apply("admission"), file, flags, limits.heldBytes());
        RoutingSettings settings = routing(routing, policies, waits, admission.settings(), flags.serving());
        List<String> warnings = new ArrayList<>(workers.warnings());
        warnings.addAll(admission.warnings());
        if (!settings.admission().longestWaitInAll().isZero()
                && !top.apply("tenants").isSet()) {
            warnings.add("Clients choose their own class, priority and tenant"
                    + (settings.admission().hasGoals() ? ", and their first-token goal" : "")
                    + ". List those that they may under" + " tenants.trust_headers, or write [] there.");
        }
        if (settings.admission().fleetWide() && !top.apply("replicas").isSet()) {
            warnings.add(
                    "admission.scope is fleet, but there is no replicas section, so this replica counts only its own requests.");
        }
        ServerConfig config = new ServerConfig(
                pools,
                eventPorts,
                models,
                ModelAliases.read(aliases),
                new ModelConfig(flags.tokenizer(), null, Map.of()),
                settings,
                routing.apply("decision_headers").flag(false) || flags.serving().decisionHeaders(),
                admission.rejectStatus(),
                TenantConfig.read(top.apply("tenants"), settings.admission().hasGoals()),
                listeners(top.apply("server"), file, flags.serving()),
                limits,
                TlsFiles.ofClient(top.apply("worker_tls"), file),
                ReplicaConfig.read(top.apply("replicas"), file),
                ObserveConfig.read(top.apply("observe"), file, flags.serving().recording()),
                Stream.of(onDisk, admission.file()).filter(Objects::nonNull).toList(),
                List.copyOf(warnings));
        if (config.longestWait().compareTo(LONGEST_WAIT_IN_ALL) > 0) {
            throw top.apply("admission")
                    .error(
                            "max_session_wait_ms, max_wait_ms, a model's wait_for_worker_ms and two prefill timeouts add up to "
                                    + config.longestWait().toSeconds() + " s, but Envoy can hold a request for "
                                    + LONGEST_WAIT_IN_ALL.toSeconds() + " s at most");
        }
        return config;
    }

    private static RoutingSettings routing(
            Function<String, Setting> keys,
            Map<String, PolicySettings> byModel,
            Map<String, Duration> waits,
            AdmissionSettings admission,
            Overrides.Serving flags) {
        PolicySettings inFile = PolicyReader.read(keys.apply("policy"));
        PolicyName given = flags.policy();
        Setting header = keys.apply("session_header");
        int defaultMillis = (int) RoutingSettings.DEFAULT_DEADLINE.toMillis();
        return new RoutingSettings(
                given == null || given.equals(inFile.name()) ? inFile : PolicySettings.defaultsOf(given),
                given == null ? Map.copyOf(byModel) : Map.of(),
                new AffinitySettings(
                        header.isSet() ? header.parsed("a header's name", ConfigReader::headerName) : null,
                        keys.apply("session_from_prompt_cache_key").flag(AffinitySettings.DEFAULTS.promptCacheKey()),
                        keys.apply("prefer_loaded_adapters").flag(AffinitySettings.DEFAULTS.loadedAdapters())),
                keys.apply("self_check").flag(true) && !flags.noSelfCheck(),
                Duration.ofMillis(keys.apply("deadline_ms").number(1, 60_000, defaultMillis)),
                admission,
                new SteeringSettings(
                        keys.apply("shadow").flag(false) || flags.shadow(),
                        keys.apply("fallbacks").number(0, 8, SteeringSettings.DEFAULTS.fallbacks()),
                        PrefillConfig.read(keys, given != null),
                        Map.copyOf(waits)));
    }

    private static String headerName(String text) {
        if (!text.matches("[\\w.-]+")) {
            throw new InvalidSettingException("expected a header's name, such as x-session-id, not '" + text + "'");
        }
        return text.toLowerCase(Locale.ROOT);
    }

    private static ServerConfig.Listeners listeners(Setting section, Path file, Overrides.Serving flags) {
        Function<String, Setting> keys =
                section.section("bind", "port", "health_port", "metrics_port", "drain_seconds", "tls");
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
                Duration.ofSeconds(keys.apply("drain_seconds").number(0, 3600, 25)),
                TlsFiles.ofServer(keys.apply("tls"), file));
    }

    private static ServerConfig.Limits limits(Setting section) {
        Function<String, Setting> keys = section.section("max_body_mib", "held_mib", "segment_cache_mib", "index_mib");
        return new ServerConfig.Limits(
                keys.apply("max_body_mib").number(1, 256, 32) << 20,
                (long) keys.apply("held_mib").number(1, MAX_MIB, Math.min(512, HEAP_MIB / 2)) << 20,
                (long) keys.apply("segment_cache_mib").number(0, MAX_MIB, Math.min(256, HEAP_MIB / 8)) << 20,
                (long) keys.apply("index_mib").number(1, MAX_MIB, HEAP_MIB * 3 / 8) << 20);
    }
}
