package io.warmpath.server.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How one model's prompts become tokens. What is unset is learned from the worker.
 *
 * @param tokenizer a folder, a hub name, or {@link #BY_WORKER}
 * @param templateKwargs the engine's {@code --default-chat-template-kwargs}
 */
public record ModelConfig(
        @Nullable String tokenizer, @Nullable Path template, Map<String, Object> templateKwargs) {
    /** The tokenizer of a model whose workers are asked for each request's tokens. */
    public static final String BY_WORKER = "worker";

    public static final ModelConfig UNSET = new ModelConfig(null, null, Map.of());

    private static final Pattern HUB_NAME = Pattern.compile("\\w[\\w.-]*(/[\\w.-]+)?(@[\\w./-]+)?");

    /** Paths are relative to the file that holds the keys. */
    static ModelConfig read(Function<String, Setting> keys, Path file) {
        ModelConfig model = new ModelConfig(
                readTokenizer(keys.apply("tokenizer"), file),
                readTemplate(keys.apply("template"), file),
                keys.apply("chat_template_kwargs").values());
        if (model.isByWorker() && model.template() != null) {
            throw keys.apply("template").error("has no effect with 'tokenizer: worker'; remove one of them");
        }
        return model;
    }

    private static @Nullable String readTokenizer(Setting setting, Path file) {
        if (!setting.isSet()) {
            return null;
        }
        String expected = "a folder, a Hugging Face name or 'worker'";
        String name = setting.scalar(expected);
        if (!name.equalsIgnoreCase(BY_WORKER) && Files.isDirectory(file.resolveSibling(name))) {
            return file.resolveSibling(name).toAbsolutePath().toString();
        }
        if (!HUB_NAME.matcher(name).matches()) {
            throw setting.error("there is no folder " + file.resolveSibling(name) + "; expected " + expected);
        }
        return name;
    }

    private static @Nullable Path readTemplate(Setting setting, Path file) {
        if (!setting.isSet()) {
            return null;
        }
        Path template = file.resolveSibling(setting.scalar("the path of a Jinja file"));
        if (!Files.isRegularFile(template)) {
            throw setting.error("there is no file " + template + "; expected the path of a Jinja file");
        }
        return template;
    }

    /** These settings, with each unset one taken from {@code other}. */
    ModelConfig over(ModelConfig other) {
        return new ModelConfig(
                tokenizer != null ? tokenizer : other.tokenizer,
                template != null ? template : other.template,
                templateKwargs.isEmpty() ? other.templateKwargs : templateKwargs);
    }

    public boolean isByWorker() {
        return BY_WORKER.equalsIgnoreCase(tokenizer);
    }
}
