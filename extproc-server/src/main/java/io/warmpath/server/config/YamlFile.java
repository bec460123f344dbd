package io.warmpath.server.config;

import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Opens a YAML file as a {@link Setting}. Throws {@link InvalidSettingException} for one that cannot be read. */
final class YamlFile {
    private static final int MAX_CHARACTERS = 8 << 20;

    private YamlFile() {}

    static Setting read(Path file) {
        if (!Files.exists(file) || Files.isDirectory(file)) {
            throw new InvalidSettingException(file + ": there is no such file");
        }
        try (Reader text = new UnicodeReader(Files.newInputStream(file))) {
            return parse(text, file);
        } catch (IOException e) {
            throw new InvalidSettingException(file + ": cannot be read: " + e);
        }
    }

    static Setting parse(Reader text, Path file) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        options.setCodePointLimit(MAX_CHARACTERS);
        options.setMaxAliasesForCollections(WorkerList.MAX_WORKERS);
        try {
            return Setting.root(file.toString(), new Yaml(options).compose(text));
        } catch (MarkedYAMLException e) {
            String during = e.getContext() == null ? "" : " (" + e.getContext() + ")";
            throw new InvalidSettingException(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": not valid YAML: " + e.getProblem() + during);
        } catch (YAMLException e) {
            throw new InvalidSettingException(file + ": not YAML text in UTF-8: " + e.getMessage());
        }
    }
}
