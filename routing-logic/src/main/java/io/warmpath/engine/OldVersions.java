package io.warmpath.engine;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A known problem of an engine's versions before one that lacks it. */
public record OldVersions(String fixedIn, String problem) {
    private static final Pattern RELEASE = Pattern.compile("v?(\\d{1,6})\\.(\\d{1,6})\\.(\\d{1,6})");

    /** False for a version that cannot be read, and for the 0.0.0 of a build from source. */
    public boolean include(String version) {
        int[] numbers = numbersOf(version);
        return Arrays.stream(numbers).sum() > 0 && Arrays.compare(numbers, numbersOf(fixedIn)) < 0;
    }

    private static int[] numbersOf(String version) {
        Matcher release = RELEASE.matcher(version);
        return release.lookingAt()
                ? IntStream.rangeClosed(1, 3)
                        .mapToObj(release::group)
                        .mapToInt(Integer::parseInt)
                        .toArray()
                : new int[0];
    }
}
