package io.warmpath.server.engine.hub;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.net.Authenticator;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens connections through the proxy that the environment names, as the hub's own client does. */
record HubProxy(Map<String, String> environment) {
    HttpURLConnection open(URI address) throws IOException {
        String name = Stream.of(address.getScheme() + "_proxy", "all_proxy")
                .filter(each -> !variable(each).isEmpty())
                .findFirst()
                .orElse("");
        if (name.isEmpty() || isExempt(address)) {
            return (HttpURLConnection) address.toURL().openConnection();
        }
        URI proxy = parse(name);
        HttpURLConnection connection = (HttpURLConnection) address.toURL()
                .openConnection(new Proxy(
                        Proxy.Type.HTTP,
                        new InetSocketAddress(proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort())));
        if (proxy.getUserInfo() != null) {
            String[] login = (proxy.getUserInfo() + (proxy.getUserInfo().contains(":") ? "" : ":")).split(":", 2);
            connection.setAuthenticator(new Authenticator() {
                @Override
                protected @Nullable PasswordAuthentication getPasswordAuthentication() {
                    return getRequestorType() == RequestorType.PROXY
                            ? new PasswordAuthentication(login[0], login[1].toCharArray())
                            : null;
                }
            });
        }
        return connection;
    }

    private URI parse(String name) throws IOException {
        String text = variable(name);
        try {
            URI proxy = new URI(text.contains("://") ? text : "http://" + text);
            if ("http".equalsIgnoreCase(proxy.getScheme()) && proxy.getHost() != null && proxy.getPort() <= 65_535) {
                return proxy;
            }
        } catch (URISyntaxException mayQuoteThePassword) {
            // Reported below, without the value.
        }
        throw new IOException(name.toUpperCase(Locale.ROOT) + " must be a URL such as http://proxy:3128");
    }

    private boolean isExempt(URI address) {
        String host = "." + String.valueOf(address.getHost()).toLowerCase(Locale.ROOT);
        return Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(variable("no_proxy").toLowerCase(Locale.ROOT))
                .anyMatch(entry -> entry.equals("*")
                        || Stream.of(host, host + ":" + address.getPort())
                                .anyMatch(own -> own.endsWith("." + entry.replaceFirst("^\\*?\\.", ""))));
    }

    private String variable(String name) {
        return environment
                .getOrDefault(name, environment.getOrDefault(name.toUpperCase(Locale.ROOT), ""))
                .strip();
    }
}
