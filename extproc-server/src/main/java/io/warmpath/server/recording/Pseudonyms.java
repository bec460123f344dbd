package io.warmpath.server.recording;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/**
 * Hides keys and names behind AES, with a key that no recording holds. Block keys are seeded too, but with a fast hash
 * whose seeds a known prompt might give away. Not thread-safe.
 */
final class Pseudonyms {
    private static final int AES_BLOCK_BYTES = 16;

    private final Cipher cipher;
    private final HashFunction mac;

    @SuppressWarnings("InsecureCryptoUsage") // equal keys must give equal ids, and each block stands alone
    Pseudonyms(byte[] key) {
        mac = Hashing.hmacSha256(key);
        try {
            cipher = Cipher.getInstance("AES/ECB/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(mac.hashInt(0).asBytes(), "AES"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Four bytes for each key. They need only differ from those of other blocks after the same prefix. */
    byte[] ofBlocks(long[] keys) {
        ByteBuffer plain = ByteBuffer.allocate(keys.length * AES_BLOCK_BYTES);
        for (int i = 0; i < keys.length; i++) {
            plain.putLong(i * AES_BLOCK_BYTES, keys[i]);
        }
        ByteBuffer ids = ByteBuffer.allocate(keys.length * Integer.BYTES);
        if (keys.length > 0) {
            ByteBuffer hidden = ByteBuffer.wrap(cipher.update(plain.array()));
            for (int i = 0; i < keys.length; i++) {
                ids.putInt(hidden.getInt(i * AES_BLOCK_BYTES));
            }
        }
        return ids.array();
    }

    String ofConversation(long conversation) {
        return HexFormat.of().formatHex(ofBlocks(new long[] {conversation, ~conversation}));
    }

    String ofTenant(String tenant) {
        return mac.hashString("tenant:" + tenant, UTF_8).toString().substring(0, 16);
    }
}
