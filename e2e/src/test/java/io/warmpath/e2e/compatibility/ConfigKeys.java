package io.warmpath.e2e.compatibility;

import com.google.common.base.Splitter;
import io.warmpath.e2e.harness.Jar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Learns what a jar's readers accept: {@code check} is given a wrong key or choice, and lists the right ones. */
final class ConfigKeys {
    /** A file that has {@code KEY} or {@code CHOICE} at the place to ask about, and nothing wrong before it. */
    record Probe(String flag, String yaml) {
        List<String> allowed(LoadedJar jar) throws IOException {
            String document = "{" + yaml.replace("KEY", "probe: 1").replace("CHOICE", "probe") + "}";
            Path file = Files.writeString(Jar.scratchFile(".yaml"), document);
            Matcher answer = ALLOWED.matcher(jar.run("check", flag, file.toString()));
            Files.delete(file);
            return answer.find() ? Splitter.on(", ").splitToList(answer.group(1)) : List.of();
        }
    }

    private static final Pattern ALLOWED = Pattern.compile(
            "(?:probe: unknown key; allowed here:|expected one of) (.*?)(?:, not 'probe')?$", Pattern.MULTILINE);

    private static final String POOLS = """
            KEY
            workers: [{KEY}]
            workers: [{address: '127.0.0.1:1', role: CHOICE}]
            discovery: {KEY}
            pools: {a: {KEY}}
            pools: {a: {workers: [{KEY}]}}
            pools: {a: {discovery: {KEY}}}
            """;

    private static final String SECTIONS = """
            kv_events: {KEY}
            worker_tls: {KEY}
            models: {a: {KEY}}
            models: {a: {policy: {name: kv-cost, KEY}}}
            routing: {KEY}
            routing: {policy: {name: warmpath, KEY}}
            routing: {policy: {name: cache-aware, KEY}}
            routing: {policy: {name: prefix-hash, KEY}}
            routing: {policy: {name: kv-cost, KEY}}
            routing: {policy: {name: lmetric, KEY}}
            routing: {policy: {name: least-request, KEY}}
            routing: {policy: {name: round-robin, KEY}}
            admission: {KEY}
            tenants: {KEY}
            tenants: {trust_headers: [CHOICE]}
            replicas: {KEY}
            replicas: {valkey: '127.0.0.1:2', tls: {KEY}}
            observe: {KEY}
            observe: {log_format: CHOICE}
            server: {KEY}
            server: {tls: {KEY}}
            limits: {KEY}
            """;

    private static final String POLICY_CLASSES = """
            KEY
            models: {a: {KEY}}
            policy_classes: [{KEY}]
            policy_classes: [{name: a, quantum: 1, queue_policy: CHOICE}]
            policy_classes: [{name: a, quantum: 1}], uncached_isl_buckets: [{KEY}]
            """;

    private static final List<Probe> PROBES = Stream.of(
                    POOLS.lines().map(yaml -> new Probe("--config", yaml)),
                    SECTIONS.lines().map(yaml -> new Probe("--config", yaml + ", workers: ['127.0.0.1:1']")),
                    POLICY_CLASSES.lines().map(yaml -> new Probe("--policy-classes", yaml)))
            .flatMap(probes -> probes)
            .toList();

    private ConfigKeys() {}

    static Set<String> of(LoadedJar jar) throws IOException {
        Set<String> keys = new TreeSet<>();
        for (Probe probe : PROBES) {
            for (String name : probe.allowed(jar)) {
                keys.add(name + " in " + probe.flag() + " {" + probe.yaml() + "}");
            }
        }
        return keys;
    }

    static List<Probe> unansweredProbes(LoadedJar jar) throws IOException {
        List<Probe> unanswered = new ArrayList<>();
        for (Probe probe : PROBES) {
            if (probe.allowed(jar).isEmpty()) {
                unanswered.add(probe);
            }
        }
        return unanswered;
    }
}
