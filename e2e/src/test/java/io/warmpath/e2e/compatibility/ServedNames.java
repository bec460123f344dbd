package io.warmpath.e2e.compatibility;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.SimulatedWorkers;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javassist.bytecode.ClassFile;
import javassist.bytecode.ConstPool;

/** The metrics, headers, status routes and environment variables of a jar, most of them seen on its running server. */
final class ServedNames {
    private static final String HEADER = "x-[a-z-]+[a-z]|traceparent|retry-after";
    private static final Pattern SAMPLE = Pattern.compile("^(\\w+)(?:\\{(.*)})? ", Pattern.MULTILINE);
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"");
    private static final String CLASSES = """
            default_policy_class: usual
            policy_classes:
            - {name: usual, quantum: 1, prefill_busy_threshold: 1000000}
            - {name: chosen, quantum: 1, prefill_busy_threshold: 1000000}
            """;

    private final Path jar;
    private final Set<String> names = new TreeSet<>();

    private ServedNames(Path jar) {
        this.jar = jar;
    }

    static Set<String> of(Path jar) throws Exception {
        ServedNames served = new ServedNames(jar);
        served.addConstants();
        served.addEnvoyStats();
        served.addFromServer();
        return served.names;
    }

    /** A header that is only read, or only sent to a worker, leaves no trace that a client could list. */
    private void addConstants() throws IOException {
        serverConstants(HEADER).forEach(header -> names.add("header " + header));
        serverConstants("WARMPATH_[A-Z_]+").forEach(variable -> names.add("variable " + variable));
        constants("io/warmpath/gateway/.*", HEADER).forEach(header -> names.add("header of envoy-config " + header));
    }

    private void addEnvoyStats() throws Exception {
        Jar.Result bootstrap = Jar.run(jar, "envoy-config", "--workers=127.0.0.1:1", "--envoy-version=1.40");
        assertThat(bootstrap.status()).as(bootstrap.err()).isZero();
        for (JsonNode logger : new YAMLMapper().readTree(bootstrap.out()).findParents("stats_scope")) {
            for (JsonNode stat : logger.findValues("stat")) {
                String metric = "metric envoy_%s_%s"
                        .formatted(
                                logger.at("/stats_scope/prefix").asText(),
                                stat.path("name").asText());
                names.add(metric);
                stat.path("tags")
                        .forEach(tag ->
                                names.add(metric + " label " + tag.path("name").asText()));
            }
        }
    }

    /** A metric is on the page only once it has a series, so every feature that has one is switched on. */
    private void addFromServer() throws Exception {
        try (SimulatedWorkers decode = new SimulatedWorkers(Workers.MODEL, 1, null);
                SimulatedWorkers prefill = new SimulatedWorkers(Workers.MODEL, 1, null)) {
            String common = "admission: {policy_classes: '%s'}\nreplicas: {valkey: '%s'}\nworkers:\n"
                    .formatted(Files.writeString(Jar.scratchFile(".yaml"), CLASSES), Loopback.name(Loopback.free()));
            String settings = common + decode.entries("") + prefill.entries("role: prefill");
            Deployment.Setup setup = new Deployment.Setup(settings)
                    .jar(jar)
                    .routing("remote_prefill_tokens: 1")
                    .variable("WARMPATH_SECRET", "sixteen characters or more");
            try (Deployment deployment = setup.start()) {
                deployment.awaitUsable(decode.names());
                deployment.awaitUsable(prefill.names());
                Client gateway = deployment.client(BodyMode.BUFFERED);
                addHeaders(gateway);
                addRoutes(deployment.server().status());
                addMetrics(deployment, gateway, "warmpath_self_check_agreement");

                setup.routing("shadow: true");
                deployment.rewrite(settings);
                addMetrics(deployment, gateway, "warmpath_shadow_cached_tokens_total");
            }
        }
    }

    private void addHeaders(Client gateway) throws Exception {
        for (String header : gateway.chat(new Conversation().body()).ok().headerNames()) {
            if (header.startsWith("x-warmpath-")) {
                names.addAll(List.of("header " + header, "response header " + header));
            }
        }
        for (String header : serverConstants(HEADER)) {
            Reply reply = gateway.chat(new Conversation().body(), header, "chosen");
            if ("chosen".equals(reply.decision("policy-class"))) {
                names.add("request header that names a class " + header);
            }
        }
    }

    /** A route may answer 404 too, but not in the words that an unknown path gets. */
    private void addRoutes(Client status) throws Exception {
        String unknown = "/no-such-route";
        String toGet = status.get(unknown).text();
        String toPost = status.post(unknown, "{}").text();
        for (String path : serverConstants("/(\\w[\\w/-]*)?")) {
            if (!status.get(path).text().equals(toGet)) {
                names.add("route GET " + path);
            }
            if (!status.post(path, "{}").text().equals(toPost)) {
                names.add("route POST " + path);
            }
        }
    }

    /** Sends requests until the metric that comes last has appeared. */
    private void addMetrics(Deployment deployment, Client gateway, String last) throws Exception {
        eventually(() -> {
            gateway.chat(new Conversation().body()).ok();
            assertThat(deployment.metrics().values(last)).as(last).isNotEmpty();
        });
        for (Matcher sample = SAMPLE.matcher(deployment.metrics().page()); sample.find(); ) {
            String metric = "metric " + sample.group(1);
            names.add(metric);
            if (sample.group(2) != null) {
                LABEL.matcher(sample.group(2))
                        .results()
                        .forEach(label -> names.add(metric + " label " + label.group(1)));
            }
        }
    }

    private Set<String> serverConstants(String pattern) throws IOException {
        return constants("io/warmpath/(?!gateway/|simulation/|server/demo/).*", pattern);
    }

    private Set<String> constants(String classes, String pattern) throws IOException {
        Pattern wanted = Pattern.compile(classes + "\\.class");
        Set<String> found = new TreeSet<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (wanted.matcher(entry.getName()).matches()) {
                    ConstPool pool = new ClassFile(new DataInputStream(zip.getInputStream(entry))).getConstPool();
                    for (int i = 1; i < pool.getSize(); i++) {
                        if (pool.getTag(i) == ConstPool.CONST_String) {
                            found.add(pool.getStringInfo(i));
                        }
                    }
                }
            }
        }
        found.removeIf(text -> !text.matches(pattern));
        return found;
    }
}
