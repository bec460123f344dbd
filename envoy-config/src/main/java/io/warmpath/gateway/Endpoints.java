package io.warmpath.gateway;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;

/** Where Envoy learns a cluster's members. */
public sealed interface Endpoints {
    /** The list is empty if only Warmpath knows the members. Envoy keeps looking up those that are unresolved. */
    record Listed(List<InetSocketAddress> addresses) implements Endpoints {}

    record ByDns(String host, int port) implements Endpoints {}

    /** An EDS file, which lists the members under the given cluster name. */
    record InFile(Path file, String name) implements Endpoints {}
}
