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

/** A secret that all replicas share and no client knows. Tenants' salts and block hash seeds are derived from it. */
public final class Secret {
    private static final String VARIABLE = "WARMPATH_SECRET";
    private static final int MIN_LENGTH = 16;

    private final HashFunction mac;
    private final boolean given;

    /** Without the variable, the secret is random and known to this process only. */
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

    /** False if the variable is missing or too short. */
    public boolean outlivesProcess() {
        return given;
    }

    /** A client's own salt still keeps its prompts apart, but can never equal another tenant's salt. */
    public String salt(String tenant, String clientsSalt) {
        return derive("salt", tenant, clientsSalt).toString();
    }

    /** Seeds for block hashes, which are the same in every replica. */
    public RandomGenerator blockSeeds() {
        AtomicLong drawn = new AtomicLong();
        return () ->
                derive("blocks", Long.toString(drawn.getAndIncrement()), "").asLong();
    }

    /** For the hashes of a recording, which leave this process. */
    public byte[] recordingKey() {
        return derive("recording", "", "").asBytes();
    }

    /** Equal for replicas that share the secret, and so can match each other's block hashes. */
    public String fingerprint() {
        return derive("fingerprint", "", "").toString().substring(0, 12);
    }

    private HashCode derive(String purpose, String first, String second) {
        return mac.hashUnencodedChars(purpose + ":" + first.length() + ":" + first + second);
    }
}
