package io.warmpath.server.discovery;

import io.warmpath.fleet.Role;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.Members;
import io.warmpath.server.runtime.Periodic;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the addresses of a name, such as a headless Service's. */
final class DnsDiscovery implements Discovery {
    private static final Logger LOG = LoggerFactory.getLogger(DnsDiscovery.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);

    interface Resolver {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    private final Periodic timer = new Periodic("dns");
    private final Members.ByDns name;
    private final EventPorts ports;
    private final Resolver resolver;
    private final Consumer<List<Member>> onChange;
    private boolean hasReported;
    private boolean failing;

    DnsDiscovery(Members.ByDns name, EventPorts ports, Resolver resolver, Consumer<List<Member>> onChange) {
        this.name = name;
        this.ports = ports;
        this.resolver = resolver;
        this.onChange = onChange;
        timer.start(Duration.ZERO, PERIOD, LOG, "Following " + name.host() + " failed", this::poll);
    }

    private void poll() {
        try {
            report(resolver.resolve(name.host()));
            failing = false;
        } catch (UnknownHostException e) {
            // The JDK reports an empty answer and a DNS outage alike. Workers that are gone fail their health checks.
            if (!failing) {
                LOG.warn("{} has no address. Its last workers are kept.", name.host());
            }
            failing = true;
            if (!hasReported) {
                report(new InetAddress[0]);
            }
        }
    }

    /** A pod with both kinds of address is one worker. Envoy is told to prefer IPv4 too. */
    private void report(InetAddress[] addresses) {
        boolean hasFour = Stream.of(addresses).anyMatch(Inet4Address.class::isInstance);
        hasReported = true;
        onChange.accept(Member.allOf(Stream.of(addresses)
                .filter(address -> address instanceof Inet4Address || !hasFour)
                .distinct()
                .sorted(Comparator.comparing(InetAddress::getHostAddress))
                .map(address -> ports.workerAt(new InetSocketAddress(address, name.port()), Role.DECODE))
                .toList()));
    }

    @Override
    public void close() {
        timer.close();
    }
}
