package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.stream.Stream;

/** Writes the file from which Envoy reads a cluster's members. */
public final class EndpointFile {
    private static final String HEADING = """
            # Written by Warmpath, which overwrites any change.
            resources:
            - '@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
            """;

    private EndpointFile() {}

    /** A draining member stays, so that a request that was steered to it a moment ago still gets there. */
    public static String yaml(String name, Map<InetSocketAddress, Boolean> isDraining) {
        Stream<String> members = isDraining.entrySet().stream()
                .map(member -> "{endpoint: {address: " + YamlText.address(member.getKey()) + "}"
                        + (member.getValue() ? ", health_status: DRAINING}" : "}"));
        return HEADING + assignment(YamlText.quoted(name), members).indent(2);
    }

    /** The same as JSON, which is what Envoy expects of a file whose name does not end as YAML's do. */
    public static String json(String name, Map<InetSocketAddress, Boolean> isDraining) throws IOException {
        return new YAMLMapper().readTree(yaml(name, isDraining)).toPrettyString();
    }

    /** The fields of a ClusterLoadAssignment. */
    static String assignment(String cluster, Stream<String> members) {
        String items = members.map(member -> "\n  - " + member).collect(joining());
        return "cluster_name: " + cluster + "\nendpoints:\n- lb_endpoints:" + (items.isEmpty() ? " []" : items);
    }
}
