package io.warmpath.server.config;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.net.InternetDomainName;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;

/** Socket addresses as people write them and as Envoy does. */
public final class Addresses {
    private Addresses() {}

    /** Reads {@code HOST:PORT}, looking a name up once. */
    public static InetSocketAddress parse(String hostPort) {
        InetSocketAddress named = unresolved(hostPort);
        return new InetSocketAddress(host(named.getHostString()), named.getPort());
    }

    /** The same, but a name that has no address yet stays unresolved. */
    static InetSocketAddress parseAllowingUnresolved(String hostPort) {
        InetSocketAddress named = unresolved(hostPort);
        return isNamed(named) ? lookUp(named) : parse(hostPort);
    }

    /** Whether the host was given by a name, whose address can change. */
    public static boolean isNamed(InetSocketAddress address) {
        return !InetAddresses.isInetAddress(address.getHostString())
                && InternetDomainName.isValid(address.getHostString());
    }

    /** The address that its name has now; unresolved if there is none. */
    static InetSocketAddress lookUp(InetSocketAddress address) {
        return isNamed(address) ? new InetSocketAddress(address.getHostString(), address.getPort()) : address;
    }

    /** Reads {@code HOST:PORT}, and looks nothing up. */
    public static InetSocketAddress unresolved(String hostPort) {
        String expected = "'" + hostPort + "' is not HOST:PORT, such as 10.0.0.1:8000 or [fd00::1]:8000";
        HostAndPort parts;
        try {
            parts = HostAndPort.fromString(hostPort.strip());
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(expected);
        }
        if (parts.getHost().isEmpty() || parts.getPortOrDefault(0) == 0) {
            throw new InvalidSettingException(expected);
        }
        return InetSocketAddress.createUnresolved(parts.getHost(), parts.getPort());
    }

    public static URI httpUrl(String text, String example) {
        String expected = "'" + text + "' is not a URL such as " + example;
        try {
            URI url = new URI(text);
            if (url.getHost() == null || !("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
                throw new InvalidSettingException(expected);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new InvalidSettingException(expected);
        }
    }

    public static InetAddress host(String name) {
        try {
            return InetAddress.getByName(name.strip());
        } catch (UnknownHostException e) {
            throw new InvalidSettingException("'" + name + "' is neither an IP address nor a known host");
        }
    }

    /** {@code ip:port}, spelled as Envoy spells its endpoints, since it compares them as text. */
    public static String text(InetSocketAddress address) {
        return (address.isUnresolved() ? address.getHostString() : InetAddresses.toUriString(address.getAddress()))
                + ":" + address.getPort();
    }
}
