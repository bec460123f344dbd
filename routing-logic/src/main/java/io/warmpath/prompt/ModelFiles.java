package io.warmpath.prompt;

import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.image.ImageProcessor;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.render.ChatTemplate;
import io.warmpath.prompt.render.ChatTemplates;
import io.warmpath.prompt.render.KimiTools;
import io.warmpath.prompt.render.ModelDescription;
import io.warmpath.prompt.tokenizer.KimiFiles;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.prompt.tokenizer.Tokenizer;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a model's folder says about its prompts: tokenizer, chat templates, special tokens and images. Immutable. */
public final class ModelFiles {
    private static final int MAX_FILE_BYTES = 32 << 20;

    private final Tokenizer tokenizer;
    private final ChatTemplates templates;
    private final Map<String, String> specialTokens;
    private final JsonObject config;
    private final boolean hasParamsFile;
    private final KimiTools kimiTools;
    private final @Nullable ImageProcessor imageProcessor;

    private ModelFiles(Path folder, @Nullable Path templateFile, SegmentCache cache) throws IOException {
        JsonObject tokenizerConfig = json(folder.resolve("tokenizer_config.json"));
        config = json(folder.resolve("config.json"));
        templates = new ChatTemplates(
                templateFile == null ? null : override(templateFile),
                processorTemplate(folder),
                namedTemplates(folder, tokenizerConfig));
        specialTokens = specialTokens(folder, tokenizerConfig);
        tokenizer = Tokenizer.load(folder, cache);
        hasParamsFile = Files.exists(folder.resolve("params.json"));
        kimiTools = KimiFiles.classMentions(folder, "tools_ts_str")
                ? KimiTools.TYPESCRIPT
                : KimiFiles.classMentions(folder, "deep_sort_dict") ? KimiTools.SORTED : KimiTools.AS_GIVEN;
        imageProcessor = ImageProcessor.of(
                json(folder.resolve("processor_config.json")), json(folder.resolve("preprocessor_config.json")));
    }

    /**
     * Reads a model's folder.
     *
     * @param templateFile replaces the model's own templates, as the engines' {@code --chat-template} does
     * @throws IOException naming the file and the cause
     */
    public static ModelFiles load(Path folder, @Nullable Path templateFile, SegmentCache cache) throws IOException {
        return new ModelFiles(folder, templateFile, cache);
    }

    /**
     * Reads a template file, only to find its faults.
     *
     * @throws IOException naming the file and the cause, if it could not replace a model's templates
     */
    public static void checkTemplate(Path templateFile) throws IOException {
        override(templateFile);
    }

    Tokenizer tokenizer() {
        return tokenizer;
    }

    @Nullable
    ImageProcessor imageProcessor() {
        return imageProcessor;
    }

    public ModelDescription description() {
        return new ModelDescription(
                templates,
                specialTokens,
                config,
                tokenizer.tekken(),
                kimiTools,
                text -> tokenizer.encode(text, false).length == 1);
    }

    public ChatTemplates templates() {
        return templates;
    }

    /** By variable name, such as {@code bos_token}. */
    Map<String, String> specialTokens() {
        return specialTokens;
    }

    /** The model's config.json, which callers must not change. */
    public JsonObject config() {
        return config;
    }

    public String architectures() {
        return config.list("architectures").toString();
    }

    public boolean hasParamsFile() {
        return hasParamsFile;
    }

    private static ChatTemplate override(Path file) throws IOException {
        // As Python reads a text file.
        String source = text(file).replace("\r\n", "\n").replace('\r', '\n');
        if (!source.contains("{{") && !source.contains("{%")) {
            throw new IOException(file + " is not a Jinja chat template: it has neither {{ nor {%");
        } else if (file.toString().toLowerCase(Locale.ROOT).endsWith(".json")) {
            throw new IOException(file + " is JSON; save its chat_template as a .jinja file and name that");
        }
        return compile(source, file);
    }

    private static @Nullable ChatTemplate processorTemplate(Path folder) throws IOException {
        Path file = folder.resolve("chat_template.json");
        String source = json(file).string("chat_template");
        return source == null ? null : compile(source, file);
    }

    /** Template files replace whatever tokenizer_config.json holds. */
    private static Map<String, ChatTemplate> namedTemplates(Path folder, JsonObject config) throws IOException {
        Map<String, ChatTemplate> named = new LinkedHashMap<>();
        Path main = folder.resolve("chat_template.jinja");
        if (Files.exists(main)) {
            named.put("default", compile(text(main), main));
        }
        Path additional = folder.resolve("additional_chat_templates");
        if (Files.isDirectory(additional)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(additional, "*.jinja")) {
                for (Path file : files) {
                    named.put(file.toFile().getName().replaceFirst("\\.jinja$", ""), compile(text(file), file));
                }
            }
        }
        if (!named.isEmpty()) {
            return named;
        }
        Path file = folder.resolve("tokenizer_config.json");
        if (config.get("chat_template") instanceof String source) {
            named.put("default", compile(source, file));
        }
        for (Object entry : config.list("chat_template")) {
            if (!(entry instanceof JsonObject template && template.get("template") instanceof String source)) {
                throw new IOException(file + ": each entry of chat_template needs a name and a template");
            }
            named.put(template.string("name", "default"), compile(source, file));
        }
        return named;
    }

    private static Map<String, String> specialTokens(Path folder, JsonObject config) throws IOException {
        JsonObject declared = config.copy();
        declared.putAll(config.object("extra_special_tokens"));
        if (!config.has("added_tokens_decoder")) {
            declared.putAll(json(folder.resolve("special_tokens_map.json")));
        }
        Map<String, String> tokens = new HashMap<>();
        declared.forEach((name, value) -> {
            Object content = value instanceof JsonObject added ? added.get("content") : value;
            if (name.endsWith("_token") && content instanceof String token) {
                tokens.put(name, token);
            }
        });
        return Map.copyOf(tokens);
    }

    private static ChatTemplate compile(String source, Path file) throws IOException {
        try {
            return new ChatTemplate(source);
        } catch (TemplateException e) {
            throw new IOException(file + ": invalid chat template: " + e.getMessage(), e);
        }
    }

    /** An absent file counts as an empty object. */
    private static JsonObject json(Path file) throws IOException {
        if (!Files.exists(file)) {
            return new JsonObject();
        }
        try {
            if (JsonReader.read(text(file), new JsonReader.Allowance()) instanceof JsonObject object) {
                return object;
            }
        } catch (JsonException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
        throw new IOException(file + " must hold a JSON object");
    }

    private static String text(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + (Files.exists(file) ? " is not a file" : " does not exist"));
        } else if (Files.size(file) > MAX_FILE_BYTES) {
            throw new IOException(file + " is larger than " + (MAX_FILE_BYTES >> 20) + " MiB");
        }
        try {
            String text = Files.readString(file);
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new IOException(file + " is not UTF-8; save it in that encoding", e);
        } catch (AccessDeniedException e) {
            throw new IOException(file + " may not be read by this user", e);
        }
    }
}
