package io.warmpath.server.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.settings.InvalidSettingException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** What all replicas know and no client does. Tenants' salts and the keys of shared blocks are derived from it. */
public final class Secret {
    private static final String VARIABLE = "WARMPATH_SECRET";
    private static final int MIN_LENGTH = 16;

    private final HashFunction mac;
    private final boolean given;

    /** Without the variable, it is this process's own. */
    public Secret(Map<String, String> environment) {
        String text = environment.getOrDefault(VARIABLE, "").strip();
        given = text.length() >= MIN_LENGTH;
        mac = Hashing.hmacSha256((given ? text : UUID.randomUUID().toString()).getBytes(UTF_8));
    }

    /** Throws {@link InvalidSettingException} if these settings need a secret that outlives the process, and there is none. */
    public void check(ServerConfig config) {
        if (!given && (config.replicas() != null || config.tenants().salted())) {
            throw new InvalidSettingException((config.replicas() != null ? "replicas" : "tenants.salt") + " needs "
                    + VARIABLE + ": at least " + MIN_LENGTH + " random characters, the same for every replica");
        }
    }

    /** A client's own salt still keeps its prompts apart, but cannot lead to another tenant's. */
    public String salt(String tenant, String clientsSalt) {
        return derive("salt", tenant, clientsSalt).toString();
    }

    /** The same numbers in every replica. */
    public RandomGenerator blockSeeds() {
        AtomicLong drawn = new AtomicLong();
        return () ->
                derive("blocks", Long.toString(drawn.getAndIncrement()), "").asLong();
    }

    /** Tells replicas that can understand each other from those that cannot. */
    public String fingerprint() {
        return derive("fingerprint", "", "").toString().substring(0, 12);
    }

    private HashCode derive(String purpose, String first, String second) {
        return mac.hashUnencodedChars(purpose + ":" + first.length() + ":" + first + second);
    }
}
