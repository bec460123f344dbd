package io.warmpath.e2e.harness;

import java.util.List;
import java.util.stream.Stream;

/** The headers with which a client might try to choose a worker. */
public final class SteeringHeaders {
    public static final String DESTINATION = "x-gateway-destination-endpoint";
    public static final List<String> OTHERS = List.of(
            "x-envoy-original-dst-host",
            "x-data-parallel-rank",
            "x-data-parallel-host-port",
            "x-prefiller-host-port",
            "x-encoder-hosts-ports",
            "x-kv-cache-source-host-port");

    private SteeringHeaders() {}

    /** All of them, as a {@link Client} takes headers. */
    public static String[] naming(String worker) {
        return Stream.concat(Stream.of(DESTINATION), OTHERS.stream())
                .flatMap(name -> Stream.of(name, worker))
                .toArray(String[]::new);
    }
}
