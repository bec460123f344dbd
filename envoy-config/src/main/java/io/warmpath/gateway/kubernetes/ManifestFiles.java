package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.gateway.CannotAttachException;
import io.warmpath.gateway.UserFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Tag;

/** The objects in YAML and JSON files, as {@code kubectl apply} would take them or {@code kubectl get} prints them. */
public final class ManifestFiles implements Manifests {
    private static final int MAX_FILES = 100_000;
    private static final int MAX_FILE_MIB = 64;

    private record Key(Kind kind, ObjectName id) {}

    private record Found(Manifest object, String place) {}

    private final Map<Key, Found> objects = new LinkedHashMap<>();
    private final String place;
    private final String defaultNamespace;

    ManifestFiles(String place, String defaultNamespace) {
        this.place = place;
        this.defaultNamespace = defaultNamespace;
    }

    /** Reads a file, or a folder and those in it. Hidden ones are skipped. */
    public static ManifestFiles read(Path root, String defaultNamespace) {
        ManifestFiles found = new ManifestFiles("in " + root, defaultNamespace);
        try (Stream<Path> tree = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> files = tree.filter(file -> !Files.isDirectory(file))
                    .filter(file -> file.equals(root)
                            || root.relativize(file).toString().matches("(?i)(?!(.*/)?\\.).*\\.(ya?ml|json)"))
                    .limit(MAX_FILES + 1)
                    .sorted()
                    .toList();
            if (files.size() > MAX_FILES) {
                throw new CannotAttachException(
                        root + ": it holds over " + MAX_FILES + " files. Name a smaller folder.");
            }
            files.forEach(file -> found.add(UserFiles.read(file, MAX_FILE_MIB), file.toString()));
        } catch (IOException | UncheckedIOException e) {
            throw new CannotAttachException(root + ": cannot be read: " + e);
        }
        return found;
    }

    void add(String text, String fileName) {
        LoaderOptions limits = new LoaderOptions();
        limits.setCodePointLimit(Integer.MAX_VALUE);
        limits.setAllowDuplicateKeys(false);
        limits.setMaxAliasesForCollections(1000);
        try {
            // JSON may be indented with tabs, which YAML forbids.
            String yaml = fileName.toLowerCase(Locale.ROOT).endsWith(".json") ? text.replace('\t', ' ') : text;
            for (Object document : new Yaml(new TextDates(limits)).loadAll(yaml)) {
                add(Trees.of(document), fileName);
            }
        } catch (MarkedYAMLException e) {
            throw new CannotAttachException(
                    fileName + ":" + (e.getProblemMark().getLine() + 1) + ": not valid YAML or JSON: " + e.getProblem()
                            + (text.contains("{{") ? ". For a chart, give what 'helm template' prints." : ""));
        } catch (YAMLException | IllegalArgumentException e) {
            throw new CannotAttachException(fileName + ": cannot be read: " + e.getMessage());
        }
    }

    private void add(JsonNode json, String fileName) {
        if (json.path("kind").asText().endsWith("List")) {
            json.path("items").forEach(item -> add(item, fileName));
        }
        Kind.of(json)
                .map(kind -> Manifest.of(kind, json, defaultNamespace))
                .ifPresent(object -> objects.merge(
                        new Key(object.kind(), object.id()), new Found(object, fileName), ManifestFiles::either));
    }

    /** Our own output may lie beside the object that it changes. */
    private static Found either(Found first, Found second) {
        boolean firstEdited = !first.object().annotation(Manifest.EDITED).isEmpty();
        if (firstEdited == second.object().annotation(Manifest.EDITED).isEmpty()) {
            return firstEdited ? first : second;
        } else if (first.object().json().equals(second.object().json())) {
            return first;
        }
        throw first.object()
                .refusal("it comes twice, differently, in " + first.place() + " and " + second.place()
                        + ". Give only what is applied, such as what 'kustomize build' prints.");
    }

    @Override
    public List<Manifest> list(Kind kind, @Nullable String namespace) {
        return objects.values().stream()
                .map(Found::object)
                .filter(object -> object.kind() == kind
                        && (namespace == null || object.id().namespace().equals(namespace)))
                .toList();
    }

    @Override
    public String place() {
        return place;
    }

    /** Kubernetes keeps what looks like a date as text. */
    private static final class TextDates extends SafeConstructor {
        TextDates(LoaderOptions limits) {
            super(limits);
            yamlConstructors.put(Tag.TIMESTAMP, new ConstructYamlStr());
        }
    }
}
