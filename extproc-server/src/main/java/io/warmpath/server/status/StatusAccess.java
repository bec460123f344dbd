package io.warmpath.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Who may see the pages that reveal what is cached: this host, and anyone with the token.
 *
 * <p>A mesh's sidecar connects from a loopback address to the pod's, and a web page can point its own name at
 * 127.0.0.1. So both ends and the requested name must be loopback.
 */
public final class StatusAccess {
    public static final String TOKEN_VARIABLE = "WARMPATH_STATUS_TOKEN";

    private static final Pattern LOOPBACK_NAME = Pattern.compile("(?i)(localhost|127(\\.\\d{1,3}){3}|\\[::1])(:\\d+)?");

    private final byte[] token;

    public StatusAccess(Map<String, String> environment) {
        token = environment.getOrDefault(TOKEN_VARIABLE, "").strip().getBytes(UTF_8);
    }

    boolean allows(InetAddress peer, InetAddress local, @Nullable String host, @Nullable String authorization) {
        boolean fromHere = peer.isLoopbackAddress()
                && local.isLoopbackAddress()
                && host != null
                && LOOPBACK_NAME.matcher(host).matches();
        return fromHere
                || (token.length > 0
                        && authorization != null
                        && MessageDigest.isEqual(presented(authorization), token));
    }

    /** A bearer token, or a browser's password under any name. */
    private static byte[] presented(String authorization) {
        if (!authorization.startsWith("Basic ")) {
            return authorization.replaceFirst("^Bearer ", "").getBytes(UTF_8);
        }
        try {
            String pair = new String(Base64.getDecoder().decode(authorization.substring("Basic ".length())), UTF_8);
            return pair.substring(pair.indexOf(':') + 1).getBytes(UTF_8);
        } catch (IllegalArgumentException notBase64) {
            return new byte[0];
        }
    }
}
