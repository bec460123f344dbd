package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.net.InetSocketAddress;
import java.util.Map;

/** Writes the file from which Envoy reads a cluster's members. */
public final class EndpointFile {
    private static final String FILE = """
            # Written by Warmpath, which overwrites any change.
            resources:
            - '@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
              cluster_name: ${name}
              endpoints:
              - lb_endpoints:${none}
                ${members}
            """;

    private EndpointFile() {}

    /** A draining member stays, so that a request that was steered to it a moment ago still gets there. */
    public static String yaml(String name, Map<InetSocketAddress, Boolean> isDraining) {
        String members = isDraining.entrySet().stream()
                .map(member -> "- {endpoint: {address: " + YamlText.address(member.getKey()) + "}"
                        + (member.getValue() ? ", health_status: DRAINING}" : "}"))
                .collect(joining("\n"));
        return YamlText.fill(
                FILE,
                Map.of("name", YamlText.quoted(name), "none", members.isEmpty() ? " []" : "", "members", members));
    }
}
