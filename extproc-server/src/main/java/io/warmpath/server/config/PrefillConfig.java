package io.warmpath.server.config;

import com.google.common.primitives.Ints;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.PrefillSettings;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.Function;

/** Reads the keys of {@code routing} that say how KV state moves between workers. */
final class PrefillConfig {
    private static final int LONGEST_TIMEOUT_MILLIS = 600_000;

    private PrefillConfig() {}

    static PrefillSettings read(Function<String, Setting> keys, boolean policyIsOverridden) {
        Setting exchange = keys.apply("prefill_exchange");
        PrefillSettings usual = exchange.isSet()
                ? exchange.parsed("sidecar or direct", PrefillConfig::defaultsOf)
                : PrefillSettings.SIDECAR;
        Setting tokens = keys.apply("remote_prefill_tokens");
        Setting timeout = keys.apply("prefill_timeout_ms");
        if (timeout.isSet() && !usual.direct()) {
            throw timeout.error("has no effect without 'prefill_exchange: direct'");
        }
        Setting policy = keys.apply("prefill_policy");
        PolicySettings own = policy.isSet() ? PolicyReader.read(policy) : null;
        return new PrefillSettings(
                usual.direct(),
                tokens.isSet()
                        ? tokens.parsed("auto or a whole number", PrefillConfig::remoteTokens)
                        : usual.remoteTokens(),
                policyIsOverridden ? null : own,
                Duration.ofMillis(timeout.number(
                        1, LONGEST_TIMEOUT_MILLIS, (int) usual.timeout().toMillis())),
                keys.apply("peer_pull_port").number(0, 65535, usual.peerPort()));
    }

    private static PrefillSettings defaultsOf(String exchange) {
        return switch (exchange.toLowerCase(Locale.ROOT)) {
            case "sidecar" -> PrefillSettings.SIDECAR;
            case "direct" -> PrefillSettings.DIRECT;
            default -> throw new InvalidSettingException("expected sidecar or direct, not '" + exchange + "'");
        };
    }

    private static OptionalInt remoteTokens(String text) {
        Integer tokens = Ints.tryParse(text);
        if (!text.equalsIgnoreCase("auto") && (tokens == null || tokens < 1)) {
            throw new InvalidSettingException("expected auto or a whole number from 1, not '" + text + "'");
        }
        return tokens == null ? OptionalInt.empty() : OptionalInt.of(tokens);
    }
}
