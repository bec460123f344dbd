package io.warmpath.gateway;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;

/** Where Envoy learns a cluster's members. */
public sealed interface Endpoints {
    /** None, if only Warmpath knows them. */
    record Listed(List<InetSocketAddress> addresses) implements Endpoints {}

    record ByDns(String host, int port) implements Endpoints {}

    /** An EDS file, in which they stand under the given name. */
    record InFile(Path file, String name) implements Endpoints {}
}
