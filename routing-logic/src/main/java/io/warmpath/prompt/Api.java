package io.warmpath.prompt;

import org.jspecify.annotations.Nullable;

/** The request formats that carry a prompt. */
public enum Api {
    CHAT("/v1/chat/completions"),
    COMPLETIONS("/v1/completions"),
    EMBEDDINGS("/v1/embeddings"),
    RESPONSES("/v1/responses"),
    MESSAGES("/v1/messages"),
    GENERATE("/generate");

    private static final Api[] ALL = values();

    private final String path;

    Api(String path) {
        this.path = path;
    }

    public String path() {
        return path;
    }

    /** The format that the engines serve at exactly this path, if any. */
    public static @Nullable Api forPath(String pathWithoutQuery) {
        for (Api api : ALL) {
            if (api.path.equals(pathWithoutQuery)) {
                return api;
            }
        }
        return null;
    }
}
