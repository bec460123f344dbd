package io.warmpath.server.engine.hub;

import com.google.common.collect.Iterables;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the folder of a model's tokenizer files. Thread-safe, and safe beside other processes.
 *
 * <p>The standard Hugging Face cache is only read. An engine may share it, and moving its {@code main}
 * to a commit whose weights are missing would break that engine. Downloads go to a folder of the same
 * layout under {@code $HF_HOME/warmpath}, where a commit appears whole or not at all.
 */
public final class ModelHub {
    private static final Logger LOG = LoggerFactory.getLogger(ModelHub.class);
    private static final Pattern MODEL_NAME =
            Pattern.compile("(\\w[\\w.-]{0,95}/)?\\w[\\w.-]{0,95}(@\\w[\\w.-]{0,95}(/\\w[\\w.-]{0,95}){0,3})?");
    private static final String TOKENIZER = "tokenizer.json";
    private static final String TEKKEN = "tekken.json";
    private static final String TIKTOKEN = "tiktoken.model";
    private static final List<String> VOCABULARIES = List.of(TOKENIZER, TEKKEN, TIKTOKEN);
    /** The snapshots of version 0.1.0 lack this mark, and {@link #LATER_FILES}. */
    private static final String COMPLETE = ".complete";

    private static final List<String> LATER_FILES = List.of(
            "added_tokens.json",
            TEKKEN,
            TIKTOKEN,
            "tokenization_kimi.py",
            "processor_config.json",
            "preprocessor_config.json");
    private static final List<String> OPTIONAL_FILES = List.of(
            "tokenizer_config.json",
            "special_tokens_map.json",
            "chat_template.jinja",
            "chat_template.json",
            "additional_chat_templates/tool_use.jinja",
            "config.json",
            "params.json");

    private final Map<String, String> environment;
    private final Duration timeLimit;
    private final long maxFileBytes;

    public ModelHub(Map<String, String> environment) {
        this(environment, Duration.ofMinutes(3), 256L << 20);
    }

    ModelHub(Map<String, String> environment, Duration timeLimit, long maxFileBytes) {
        this.environment = Map.copyOf(environment);
        this.timeLimit = timeLimit;
        this.maxFileBytes = maxFileBytes;
    }

    /** The directory itself if there is one, else the files of the hub model {@code NAME} or {@code NAME@REVISION}. May block. */
    public Path folderFor(String nameOrDirectory) throws IOException {
        File directory = new File(nameOrDirectory);
        // From JDK 25, an empty name is the working directory.
        if (!nameOrDirectory.isEmpty() && directory.isDirectory()) {
            return directory.toPath();
        } else if (directory.isFile()) {
            throw new IOException(nameOrDirectory + " is a file; name the folder that holds " + TOKENIZER);
        } else if (!MODEL_NAME.matcher(nameOrDirectory).matches()) {
            throw new IOException(
                    "'" + nameOrDirectory + "' is neither a folder on this machine nor a Hugging Face model name");
        }
        return folderForModel(nameOrDirectory);
    }

    /** Whether {@link #folderFor} would turn to the hub or its cache for this. */
    public static boolean isHubName(String nameOrDirectory) {
        return !new File(nameOrDirectory).exists()
                && MODEL_NAME.matcher(nameOrDirectory).matches();
    }

    private Path folderForModel(String name) throws IOException {
        String model = name.replaceFirst("@.*", "");
        String revision = name.equals(model) ? "main" : name.substring(model.length() + 1);
        String folderName = "models--" + model.replace("/", "--");
        Path own = home().resolve("warmpath").resolve(folderName);
        Path standard = Path.of(
                setting(
                        "HF_HUB_CACHE",
                        setting("HUGGINGFACE_HUB_CACHE", home().resolve("hub").toString())),
                folderName);
        if (setting("HF_HUB_OFFLINE", setting("TRANSFORMERS_OFFLINE", "")).matches("(?i)1|on|yes|true")) {
            return cached(revision, own, standard)
                    .orElseThrow(() -> new IOException(
                            name + " is not a folder, nor cached in " + standard + ", and HF_HUB_OFFLINE is set"));
        }
        URI endpoint = endpoint();
        try {
            return fetch(
                    new HubClient(endpoint, new HubProxy(environment), token(), model, timeLimit, maxFileBytes),
                    revision,
                    own,
                    standard);
        } catch (IOException e) {
            String cause = e.getClass() == IOException.class ? e.getMessage() : e.toString();
            String problem = "cannot fetch " + name + " from " + endpoint.getHost() + ": " + cause;
            Path folder = cached(revision, own, standard).orElseThrow(() -> new IOException(problem, e));
            LOG.warn("{}; using the copy in {}", problem, folder);
            return folder;
        }
    }

    private static Path fetch(HubClient hub, String revision, Path own, Path standard) throws IOException {
        String commit = hub.commitOf(revision, VOCABULARIES);
        Path snapshot = snapshot(own, commit);
        if (!Files.isDirectory(snapshot)) {
            Path partial = Files.createTempDirectory(Files.createDirectories(own.resolve("snapshots")), "partial");
            try {
                for (String file : Iterables.concat(List.of(TOKENIZER), OPTIONAL_FILES, LATER_FILES)) {
                    obtain(hub, commit, file, standard, partial);
                }
                if (!hasVocabulary(partial)) {
                    throw new IOException("commit " + commit + " has no " + TOKENIZER);
                }
                Files.createFile(partial.resolve(COMPLETE));
                publish(partial, snapshot);
            } finally {
                if (Files.exists(partial)) {
                    MoreFiles.deleteRecursively(partial, RecursiveDeleteOption.ALLOW_INSECURE);
                }
            }
        }
        if (!Files.exists(snapshot.resolve(COMPLETE))) {
            complete(hub, commit, snapshot);
        }
        Path target = own.resolve("refs").resolve(revision);
        Path ref = Files.writeString(
                Files.createTempFile(
                        Files.createDirectories(Objects.requireNonNull(target.getParent())), "partial", ""),
                commit);
        Files.move(ref, target, StandardCopyOption.ATOMIC_MOVE);
        return snapshot;
    }

    private static void complete(HubClient hub, String commit, Path snapshot) throws IOException {
        for (String file : LATER_FILES) {
            Path partial = Files.createTempFile(snapshot, "partial", "");
            try {
                if (hub.download(commit, file, partial)) {
                    Files.move(partial, snapshot.resolve(file), StandardCopyOption.ATOMIC_MOVE);
                }
            } finally {
                Files.deleteIfExists(partial);
            }
        }
        Files.writeString(snapshot.resolve(COMPLETE), "");
    }

    private static boolean hasVocabulary(Path folder) {
        return VOCABULARIES.stream().map(folder::resolve).anyMatch(Files::isRegularFile);
    }

    private static void obtain(HubClient hub, String commit, String file, Path standard, Path folder)
            throws IOException {
        Path held = snapshot(standard, commit).resolve(file);
        Path target = folder.resolve(file);
        if (Files.isRegularFile(held)) {
            Files.createDirectories(Objects.requireNonNull(target.getParent()));
            Files.copy(held, target);
        } else {
            hub.download(commit, file, target);
        }
    }

    private static void publish(Path partial, Path snapshot) throws IOException {
        try {
            Files.move(partial, snapshot, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            boolean anotherDownloadWon = Files.isDirectory(snapshot);
            if (!anotherDownloadWon) {
                throw e;
            }
        }
    }

    private static Optional<Path> cached(String revision, Path own, Path standard) throws IOException {
        for (Path cache : List.of(own, standard)) {
            // A cache that was filled by a commit's hash has no reference to it.
            Path ref = cache.resolve("refs").resolve(revision);
            Path snapshot = snapshot(
                    cache, Files.isRegularFile(ref) ? Files.readString(ref).strip() : revision);
            if (hasVocabulary(snapshot)) {
                return Optional.of(snapshot);
            }
        }
        return Optional.empty();
    }

    private static Path snapshot(Path cache, String commit) {
        return cache.resolve("snapshots").resolve(commit);
    }

    private URI endpoint() throws IOException {
        String endpoint = setting("HF_ENDPOINT", "https://huggingface.co").replaceAll("/+$", "");
        try {
            URI address = new URI(endpoint);
            if (endpoint.matches("https?://.+") && address.getHost() != null) {
                return address;
            }
        } catch (URISyntaxException e) {
            throw new IOException("HF_ENDPOINT is not a URL: " + e.getReason(), e);
        }
        throw new IOException("HF_ENDPOINT must be a URL that begins with https:// or http://");
    }

    private @Nullable String token() throws IOException {
        Path saved = Path.of(setting("HF_TOKEN_PATH", home().resolve("token").toString()));
        String token = setting("HF_TOKEN", setting("HUGGING_FACE_HUB_TOKEN", ""));
        if (token.isEmpty() && Files.isReadable(saved)) {
            token = Files.readString(saved).strip();
        }
        // The JDK would quote an illegal header value in its exception, and so put the token in a log.
        if (!token.matches("\\p{Graph}*")) {
            throw new IOException("the Hugging Face token holds spaces or characters that are not ASCII");
        }
        return token.isEmpty() ? null : token;
    }

    private Path home() {
        String caches = setting("XDG_CACHE_HOME", setting("HOME", System.getProperty("user.home")) + "/.cache");
        return Path.of(setting("HF_HOME", caches + "/huggingface"));
    }

    private String setting(String name, String otherwise) {
        String value = environment.getOrDefault(name, "").strip();
        return value.isEmpty() ? otherwise : value;
    }
}
