package io.warmpath.server.discovery;

import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.Members;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;

/** A running search for a pool's members. */
public interface Discovery extends AutoCloseable {
    /**
     * Starts one. {@code onChange} is given all members, first when they are known and then whenever they may have
     * changed. While a source is out of reach it is not called, so the last members stay.
     *
     * @throws InvalidSettingException if a file of workers cannot be used
     */
    static Discovery start(Members source, EventPorts ports, Consumer<List<Member>> onChange) {
        if (source instanceof Members.Listed listed) {
            onChange.accept(Member.allOf(listed.workers()));
            return () -> {};
        }
        if (source instanceof Members.InFile file) {
            return new FileDiscovery(file.file(), ports, onChange);
        }
        if (source instanceof Members.ByDns name) {
            return new DnsDiscovery(name, ports, InetAddress::getAllByName, onChange);
        }
        return new KubernetesDiscovery(source, ports, onChange);
    }

    @Override
    void close();
}
