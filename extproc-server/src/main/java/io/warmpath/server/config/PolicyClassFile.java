package io.warmpath.server.config;

import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.InvalidSettingException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A policy file in Dynamo's format. Every command reads it through {@link #read}, so all judge it alike.
 *
 * @param root for the models that are not named
 * @param warnings the settings in the file that Warmpath does not act on
 */
public record PolicyClassFile(@Nullable ClassProfile root, Map<String, ClassProfile> models, List<String> warnings) {
    static final PolicyClassFile NONE = new PolicyClassFile(null, Map.of(), List.of());

    private static final List<String> IGNORED_SECTIONS =
            List.of("router", "worker_selection", "request_classifier", "kv_actions", "engine_priority");

    /** Throws {@link InvalidSettingException}, with the line and the cause, for a file that cannot be used. */
    public static PolicyClassFile read(Path file) {
        Setting document = YamlFile.read(file);
        Function<String, Setting> top =
                document.section(Stream.of(ProfileReader.KEYS, List.of("models"), IGNORED_SECTIONS)
                        .flatMap(List::stream)
                        .toArray(String[]::new));
        List<String> warnings = new ArrayList<>();
        for (String name : IGNORED_SECTIONS) {
            if (top.apply(name).isSet()) {
                warnings.add(top.apply(name).place() + ": Warmpath does not act on this section");
            }
        }
        boolean hasRoot = ProfileReader.KEYS.stream().map(top).anyMatch(Setting::isSet);
        ClassProfile root = hasRoot ? new ProfileReader(top, warnings).read() : null;
        Map<String, ClassProfile> models = new LinkedHashMap<>();
        top.apply("models")
                .entries()
                .forEach((name, model) -> models.put(
                        name,
                        new ProfileReader(model.section(ProfileReader.KEYS.toArray(String[]::new)), warnings).read()));
        if (root == null && models.isEmpty()) {
            if (warnings.isEmpty()) {
                throw document.error("expected policy_classes, or models that have them");
            }
            warnings.add(file + ": has no policy_classes, so no request will wait");
        }
        return new PolicyClassFile(root, models, warnings);
    }
}
