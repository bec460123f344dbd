package io.warmpath.prompt.render;

import org.jspecify.annotations.Nullable;

/** The request formats that carry a prompt. */
public enum RequestFormat {
    CHAT("/v1/chat/completions"),
    COMPLETIONS("/v1/completions"),
    EMBEDDINGS("/v1/embeddings"),
    RESPONSES("/v1/responses"),
    MESSAGES("/v1/messages"),
    GENERATE("/generate");

    private static final RequestFormat[] ALL = values();

    private final String path;

    RequestFormat(String path) {
        this.path = path;
    }

    public String path() {
        return path;
    }

    /** The format that the engines serve at exactly this path, if any. */
    public static @Nullable RequestFormat forPath(String pathWithoutQuery) {
        for (RequestFormat format : ALL) {
            if (format.path.equals(pathWithoutQuery)) {
                return format;
            }
        }
        return null;
    }
}
