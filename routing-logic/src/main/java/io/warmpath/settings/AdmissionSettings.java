package io.warmpath.settings;

import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * When requests wait.
 *
 * @param profile for the models that have none of their own; null lets their requests through
 * @param batchTokens the engines' {@code max_num_batched_tokens}, which vLLM does not report
 * @param longestWait in a policy class
 * @param queuedBytes for all waiting requests together
 * @param sessionWait the longest that a conversation waits for room in the caches; null if none ever does
 * @param firstTokenGoal for the requests that neither name a goal nor get one from their class
 * @param fleetWide whether the classes' limits and shares hold for all replicas together
 */
public record AdmissionSettings(
        @Nullable ClassProfile profile,
        Map<String, ClassProfile> profileByModel,
        int batchTokens,
        Duration longestWait,
        long queuedBytes,
        @Nullable Duration sessionWait,
        @Nullable Duration firstTokenGoal,
        boolean fleetWide) {
    public static final AdmissionSettings OFF = of(null, 8192);
    public static final Duration LONGEST_GOAL = Duration.ofHours(1);
    public static final Duration DEFAULT_SESSION_WAIT = Duration.ofMinutes(5);

    /** With policy classes alone. */
    public AdmissionSettings(
            @Nullable ClassProfile profile,
            Map<String, ClassProfile> profileByModel,
            int batchTokens,
            Duration longestWait,
            long queuedBytes) {
        this(profile, profileByModel, batchTokens, longestWait, queuedBytes, null, null, false);
    }

    /** One profile for all models, with the default limits. */
    public static AdmissionSettings of(@Nullable ClassProfile profile, int batchTokens) {
        return new AdmissionSettings(profile, Map.of(), batchTokens, Duration.ofSeconds(60), 256L << 20);
    }

    public AdmissionSettings withQueuedBytes(long bytes) {
        return new AdmissionSettings(
                profile, profileByModel, batchTokens, longestWait, bytes, sessionWait, firstTokenGoal, fleetWide);
    }

    public AdmissionSettings withSessionWait(@Nullable Duration wait) {
        return new AdmissionSettings(
                profile, profileByModel, batchTokens, longestWait, queuedBytes, wait, firstTokenGoal, fleetWide);
    }

    public AdmissionSettings withFirstTokenGoal(@Nullable Duration goal) {
        return new AdmissionSettings(
                profile, profileByModel, batchTokens, longestWait, queuedBytes, sessionWait, goal, fleetWide);
    }

    public AdmissionSettings withFleetWide(boolean on) {
        return new AdmissionSettings(
                profile, profileByModel, batchTokens, longestWait, queuedBytes, sessionWait, firstTokenGoal, on);
    }

    /** Whether any request gets a first-token goal without asking for one. */
    public boolean hasGoals() {
        return firstTokenGoal != null
                || Stream.concat(Stream.ofNullable(profile), profileByModel.values().stream())
                        .flatMap(each -> each.classes().stream())
                        .anyMatch(rules -> rules.firstTokenGoal() != null);
    }

    /** Whether there are policy classes. */
    public boolean isOn() {
        return profile != null || !profileByModel.isEmpty();
    }

    public boolean admitsSessions() {
        return sessionWait != null;
    }

    /** The longest that a request can wait for room and then in its class; zero if none ever waits. */
    public Duration longestWaitInAll() {
        return Objects.requireNonNullElse(sessionWait, Duration.ZERO)
                .plus(isOn() || firstTokenGoal != null ? longestWait : Duration.ZERO);
    }

    /** Null if the model has no policy classes. */
    public @Nullable ClassProfile profileOf(String model) {
        return profileByModel.getOrDefault(model, profile);
    }

    /** The first-token goal of the class's requests that ask for none. */
    public @Nullable Duration goalOf(PolicyClass rules) {
        return rules.firstTokenGoal() != null ? rules.firstTokenGoal() : firstTokenGoal;
    }
}
