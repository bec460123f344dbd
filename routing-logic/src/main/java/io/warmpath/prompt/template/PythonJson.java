package io.warmpath.prompt.template;

import org.jspecify.annotations.Nullable;

/** Python's {@code json.dumps}. */
public final class PythonJson {
    private PythonJson() {}

    public static String dumps(@Nullable Object value) {
        throw new TemplateException("JSON output is not implemented yet");
    }
}
