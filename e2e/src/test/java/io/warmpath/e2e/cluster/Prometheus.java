package io.warmpath.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Tool;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A real Prometheus that scrapes servers and applies its rules every second. */
final class Prometheus implements AutoCloseable {
    private final InetSocketAddress address = Loopback.free();
    private final Tool tool;

    Prometheus(String rules, Deployment... scraped) throws Exception {
        Path config = Files.writeString(Jar.scratchFile(".yaml"), """
                global: {scrape_interval: 1s, evaluation_interval: 1s}
                rule_files: ['%s']
                scrape_configs: [{job_name: warmpath, static_configs: [{targets: [%s]}]}]
                """.formatted(
                Files.writeString(Jar.scratchFile(".yaml"), rules),
                Stream.of(scraped)
                        .map(each -> "'" + Loopback.name(each.server().ports().metrics()) + "'")
                        .collect(joining(", "))));
        tool = Tool.serving(
                address,
                "prometheus",
                "--config.file=" + config,
                "--web.listen-address=" + Loopback.name(address),
                "--storage.tsdb.path=" + Jar.scratchFolder());
    }

    JsonNode query(String expression) throws Exception {
        return new Client(address)
                .get("/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8))
                .ok()
                .json();
    }

    @Override
    public void close() {
        tool.close();
    }
}
