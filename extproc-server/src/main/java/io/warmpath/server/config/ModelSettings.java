package io.warmpath.server.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keys that say how prompts become tokens. Paths are relative to the file that they are in. */
final class ModelSettings {
    private static final Pattern HUB_NAME = Pattern.compile("\\w[\\w.-]*(/[\\w.-]+)?");

    private final Path file;

    ModelSettings(Path file) {
        this.file = file;
    }

    ModelConfig read(Function<String, Setting> keys) {
        ModelConfig model = new ModelConfig(
                tokenizer(keys.apply("tokenizer")),
                template(keys.apply("template")),
                keys.apply("chat_template_kwargs").values());
        if (model.isByWorker() && model.template() != null) {
            throw keys.apply("template").error("has no effect with 'tokenizer: worker'; remove one of them");
        }
        return model;
    }

    private @Nullable String tokenizer(Setting setting) {
        if (!setting.isSet()) {
            return null;
        }
        String expected = "a folder, a Hugging Face name or 'worker'";
        String name = setting.scalar(expected);
        if (!name.equalsIgnoreCase(ModelConfig.BY_WORKER) && Files.isDirectory(file.resolveSibling(name))) {
            return file.resolveSibling(name).toAbsolutePath().toString();
        }
        if (!HUB_NAME.matcher(name).matches()) {
            throw setting.error("there is no folder " + file.resolveSibling(name) + "; expected " + expected);
        }
        return name;
    }

    private @Nullable Path template(Setting setting) {
        if (!setting.isSet()) {
            return null;
        }
        Path template = file.resolveSibling(setting.scalar("the path of a Jinja file"));
        if (!Files.isRegularFile(template)) {
            throw setting.error("there is no file " + template + "; expected the path of a Jinja file");
        }
        return template;
    }
}
