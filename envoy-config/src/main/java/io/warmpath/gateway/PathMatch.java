package io.warmpath.gateway;

import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * Which paths a user's route takes, and what it makes of them.
 *
 * @param rewrite what replaces the matched part; null if nothing does
 */
public record PathMatch(Kind kind, String value, @Nullable String rewrite) {
    /** How {@code value} is compared with a path. */
    public enum Kind {
        PREFIX,
        EXACT,
        REGEX,
        /** By a template, or with a rewrite that we do not follow. */
        OPAQUE
    }

    public static final PathMatch OPAQUE = new PathMatch(Kind.OPAQUE, "", null);

    /** Those that run a model. All of vLLM's administration is unguarded too. */
    private static final List<String> UNGUARDED = List.of(
            "/invocations",
            "/tokenize",
            "/detokenize",
            "/pooling",
            "/encode",
            "/classify",
            "/score",
            "/rerank",
            "/generative_scoring");

    /** Whether it may let through a path that vLLM serves without its API key. */
    public boolean exposesUnguardedPaths() {
        String atEngine = rewrite != null ? rewrite : value;
        return switch (kind) {
            case PREFIX -> UNGUARDED.stream().anyMatch(path -> path.startsWith(atEngine));
            case EXACT -> UNGUARDED.contains(atEngine);
            case REGEX -> rewrite != null ? UNGUARDED.contains(rewrite) : matchesUnguardedPath();
            case OPAQUE -> true;
        };
    }

    private boolean matchesUnguardedPath() {
        try {
            return UNGUARDED.stream().anyMatch(Pattern.compile(value).asMatchPredicate());
        } catch (PatternSyntaxException onlyEnvoyReadsIt) {
            return true;
        }
    }

    /** How a client spells an engine's path, or the start of one; null if it cannot. */
    @Nullable
    String spelling(String enginePath) {
        if (rewrite == null) {
            return enginePath;
        } else if (enginePath.startsWith(rewrite)) {
            return value + enginePath.substring(rewrite.length());
        }
        return enginePath.endsWith("/") && rewrite.startsWith(enginePath) ? value : null;
    }
}
