package io.warmpath.server.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.server.config.Addresses;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatusAccessTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            127.0.0.1, 127.0.0.1, localhost:9090,       ,                   '',    true
            ::1,       ::1,       [::1]:9090,           ,                   token, true
            10.0.0.2,  10.0.0.1,  localhost,            ,                   '',    false
            10.0.0.2,  10.0.0.1,  pod,                  'Bearer ',          '',    false
            127.0.0.6, 10.0.0.1,  localhost,            ,                   token, false
            127.0.0.1, 127.0.0.1, 127.0.0.1.example,    ,                   token, false
            10.0.0.2,  10.0.0.1,  pod,                  Bearer token,       token, true
            10.0.0.2,  10.0.0.1,  pod,                  Basic bWU6dG9rZW4=, token, true
            10.0.0.2,  10.0.0.1,  pod,                  Basic !,            token, false
            """)
    void onlyThisHostOrTheTokenGetsIn(
            String peer, String local, String host, String authorization, String token, boolean allowed) {
        StatusAccess access = new StatusAccess(Map.of(StatusAccess.TOKEN_VARIABLE, token));
        assertThat(access.allows(Addresses.host(peer), Addresses.host(local), host, authorization))
                .isEqualTo(allowed);
    }
}
