package io.warmpath.settings;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * When requests wait.
 *
 * @param profile for the models that have none of their own; null lets their requests through
 * @param batchTokens the engines' {@code max_num_batched_tokens}, which vLLM does not report
 * @param queuedBytes for all waiting requests together
 */
public record AdmissionSettings(
        @Nullable ClassProfile profile,
        Map<String, ClassProfile> profileByModel,
        int batchTokens,
        Duration longestWait,
        long queuedBytes) {

    public static final AdmissionSettings OFF = of(null, 8192);

    /** One profile for all models, with the default limits. */
    public static AdmissionSettings of(@Nullable ClassProfile profile, int batchTokens) {
        return new AdmissionSettings(profile, Map.of(), batchTokens, Duration.ofSeconds(60), 256L << 20);
    }

    public boolean isOn() {
        return profile != null || !profileByModel.isEmpty();
    }

    /** Null if the model's requests never wait. */
    public @Nullable ClassProfile profileOf(String model) {
        return profileByModel.getOrDefault(model, profile);
    }
}
