package io.warmpath.server.extproc;

import io.warmpath.prompt.render.RequestFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the path that the engine will see in the one that the client sent. A route rewrites paths after all filters have
 * run, so ours may still have a prefix such as {@code /team/app}, or lack its {@code /v1}.
 */
final class EnginePath {
    private static final String V1 = "/v1/";
    private static final String TOKEN_API = "/inference/v1/generate";
    private static final List<String> ENDINGS = List.of("/chat/completions", "/completions", "/embeddings");
    /** Other APIs use these words too, as in {@code /v1/threads/ID/messages}. */
    private static final Pattern WITHOUT_V1 = Pattern.compile("/(messages|generate|responses(/resp_[^/]+(/\\w+)?)?)$");

    private EnginePath() {}

    /** Keeps the query. A path that is like no engine's stays as it is. */
    static String of(String target) {
        int query = target.indexOf('?');
        return query < 0 ? ofPath(target) : ofPath(target.substring(0, query)) + target.substring(query);
    }

    private static String ofPath(String path) {
        int models = path.indexOf("/v1/models/");
        if (models >= 0) {
            return path.substring(models); // a model's name may hold anything
        }
        for (String ending : ENDINGS) {
            if (path.endsWith(ending)) {
                return "/v1" + ending;
            }
        }
        if (path.endsWith(TOKEN_API)) {
            return TOKEN_API;
        }
        int version = path.lastIndexOf(V1);
        if (version >= 0) {
            return path.substring(version);
        }
        Matcher api = WITHOUT_V1.matcher(path);
        if (!api.find()) {
            return path;
        }
        return api.group().equals(RequestFormat.GENERATE.path()) ? api.group() : "/v1" + api.group();
    }
}
