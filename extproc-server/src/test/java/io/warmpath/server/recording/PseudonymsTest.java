package io.warmpath.server.recording;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.server.security.Secret;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PseudonymsTest {
    private static Pseudonyms under(String secret) {
        return new Pseudonyms(new Secret(Map.of("WARMPATH_SECRET", secret)).recordingKey());
    }

    @Test
    void theyAgreeOnlyUnderTheSameSecret() {
        Pseudonyms one = under("sixteen characters or more");
        Pseudonyms replica = under("sixteen characters or more");
        Pseudonyms stranger = under("another secret of that length");
        long[] keys = {1, 2, 3};

        assertThat(one.ofBlocks(keys))
                .hasSize(12)
                .startsWith(one.ofBlocks(new long[] {1, 2}))
                .isEqualTo(replica.ofBlocks(keys))
                .isNotEqualTo(stranger.ofBlocks(keys));
        assertThat(one.ofTenant("acme"))
                .isEqualTo(replica.ofTenant("acme"))
                .isNotIn(stranger.ofTenant("acme"), one.ofTenant("other"));
    }
}
