package io.warmpath.server.config;

import com.google.common.io.ByteStreams;
import com.google.common.io.CharStreams;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Opens a YAML file as a {@link Setting}. Throws {@link InvalidSettingException} for one that cannot be read. */
final class YamlFile {
    private static final int MAX_CHARACTERS = 8 << 20;

    /** A no-break or other odd space, as web pages have, in an indentation or after a first dash or key. */
    private static final Pattern ODD_SPACE = Pattern.compile("(?m)^[ -]*+(?:[\\w.-]++:)?[\\p{Zs}&&[^ ]]");

    private YamlFile() {}

    static Setting read(Path file) {
        if (!Files.exists(file) || Files.isDirectory(file)) {
            throw new InvalidSettingException(file + ": there is no such file");
        }
        try (Reader text = new UnicodeReader(ByteStreams.limit(Files.newInputStream(file), 4L * MAX_CHARACTERS + 8))) {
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
            String whole = CharStreams.toString(text);
            Matcher oddSpace = ODD_SPACE.matcher(whole);
            if (oddSpace.find()) {
                long line = whole.substring(0, oddSpace.end()).lines().count();
                throw new InvalidSettingException(
                        "%s:%d: U+%04X looks like a space, but YAML takes it for text; type a plain space"
                                .formatted(file, line, (int) whole.charAt(oddSpace.end() - 1)));
            }
            return Setting.root(file.toString(), new Yaml(options).compose(new StringReader(whole)));
        } catch (MarkedYAMLException e) {
            String during = e.getContext() == null ? "" : " (" + e.getContext() + ")";
            throw new InvalidSettingException(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": not valid YAML: " + e.getProblem() + during);
        } catch (IOException | YAMLException e) {
            throw new InvalidSettingException(file + ": not YAML text in UTF-8: " + e.getMessage());
        }
    }
}
