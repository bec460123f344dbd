package io.warmpath.server.engine.hub;

import static io.warmpath.server.engine.hub.MockHub.MODEL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModelHubTest {
    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>();
    private MockHub hub;

    @BeforeEach
    void startHub() throws IOException {
        hub = new MockHub();
        hub.files.putAll(Map.of("tokenizer.json", "tokens", "chat_template.jinja", "chat", "model.safetensors", "big"));
        environment.putAll(Map.of("HF_ENDPOINT", hub.endpoint() + "/", "HF_HOME", home.toString()));
    }

    @AfterEach
    void stopHub() {
        hub.close();
    }

    @Test
    void downloadsOnlyPromptFilesAndOnlyOnce() throws IOException {
        Path folder = fetch();
        hub.requests.clear();

        assertThat(folder).startsWith(home.resolve("warmpath"));
        assertThat(folder.toFile().list())
                .containsExactlyInAnyOrder("tokenizer.json", "chat_template.jinja", ".complete");
        assertThat(folder.resolve("chat_template.jinja")).hasContent("chat");
        assertThat(fetch()).isEqualTo(folder);
        assertThat(hub.requests).containsExactly("HEAD tokenizer.json null");
    }

    @Test
    void followsANewCommit() throws IOException {
        fetch();
        hub.commit = "b".repeat(40);
        hub.files.put("chat_template.jinja", "newer");

        assertThat(fetch().resolve("chat_template.jinja")).hasContent("newer");
    }

    @Test
    void aRevisionIsAskedForAndFoundAgainOffline() throws IOException {
        Path tagged = new ModelHub(environment).folderFor(MODEL + "@v1.0");
        assertThat(hub.lastRevision).isEqualTo("v1.0");
        environment.put("TRANSFORMERS_OFFLINE", "1");
        assertThat(new ModelHub(environment).folderFor(MODEL + "@v1.0")).isEqualTo(tagged);
        assertThat(new ModelHub(environment).folderFor(MODEL + "@" + hub.commit))
                .isEqualTo(tagged);
        assertThatThrownBy(this::fetch).hasMessageContaining("nor cached");
    }

    @Test
    void aSnapshotOfTheLastReleaseGetsTheFilesThatItLacks() throws IOException {
        Path folder = fetch();
        Files.delete(folder.resolve(".complete"));
        List<String> later = List.of(
                "added_tokens.json", "tokenization_kimi.py", "processor_config.json", "preprocessor_config.json");
        later.forEach(file -> hub.files.put(file, "{}"));
        assertThat(fetch()).isEqualTo(folder);
        assertThat(folder.toFile().list())
                .contains("tokenizer.json", "chat_template.jinja", ".complete")
                .containsAll(later)
                .hasSize(7);
    }

    @Test
    void theOfficialClientsOtherVariablesAreRead() throws IOException {
        hub.requiredToken = "hf_right";
        environment.put(
                "HF_TOKEN_PATH",
                Files.writeString(home.resolve("elsewhere"), "hf_right").toString());
        fetch();
        environment.put("HUGGING_FACE_HUB_TOKEN", "hf_wrong");
        hub.requests.clear();
        fetch();
        assertThat(hub.requests).containsExactly("HEAD tokenizer.json Bearer hf_wrong");

        Path snapshot = cacheAsPythonDoes();
        environment.putAll(Map.of(
                "HF_HUB_OFFLINE",
                "1",
                "HF_HOME",
                home.resolve("empty").toString(),
                "HUGGINGFACE_HUB_CACHE",
                home.resolve("hub").toString()));
        assertThat(fetch()).isEqualTo(snapshot);
    }

    @Test
    void aProxyIsUsedUnlessTheHostIsExempt() throws IOException {
        try (MockHub proxy = new MockHub()) {
            proxy.commit = "c".repeat(40);
            proxy.files.put("tokenizer.json", "proxied");
            environment.put("HTTP_PROXY", proxy.endpoint());
            assertThat(fetch().resolve("tokenizer.json")).hasContent("proxied");
            environment.put("no_proxy", "example.test, 127.0.0.1");
            assertThat(fetch().resolve("tokenizer.json")).hasContent("tokens");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tekken.json", "tiktoken.model"})
    void aModelMayHaveOnlyAnotherKindOfVocabulary(String file) throws IOException {
        hub.files.put(file, hub.files.remove("tokenizer.json"));
        assertThat(fetch().resolve(file)).hasContent("tokens");
    }

    @Test
    void aFolderIsUsedAsItIs() throws IOException {
        Path file = Files.writeString(home.resolve("tokenizer.json"), "tokens");
        ModelHub models = new ModelHub(environment);

        assertThat(models.folderFor(home.toString())).isEqualTo(home);
        assertThatThrownBy(() -> models.folderFor(file.toString())).hasMessageContaining("name the folder");
        assertThat(hub.requests).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/models/tiny", "../tiny", "acme/..", "a/b/c", "acme/tiny?x", "s3://bucket/tiny", ""})
    void whatIsNoModelNameIsNeverAskedFor(String name) {
        assertThatThrownBy(() -> new ModelHub(environment).folderFor(name)).hasMessageContaining("neither a folder");
        assertThat(ModelHub.isHubName(name)).isFalse();
        assertThat(hub.requests).isEmpty();
    }

    @Test
    void aGatedModelNeedsTheToken() throws IOException {
        hub.requiredToken = "hf_right";
        assertThatThrownBy(this::fetch).hasMessageContainingAll(MODEL, "401", "set HF_TOKEN");

        environment.put("HF_TOKEN", "hf_wrong");
        assertThatThrownBy(this::fetch)
                .hasMessageContaining("check that HF_TOKEN")
                .hasMessageNotContaining("hf_wrong");

        environment.put("HF_TOKEN", "hf_two\nlines");
        assertThatThrownBy(this::fetch).hasMessageContaining("holds spaces").hasMessageNotContaining("hf_two");

        environment.put("HF_TOKEN", "hf_right\n");
        assertThat(fetch().resolve("tokenizer.json")).hasContent("tokens");
    }

    @Test
    void usesTheTokenSavedByALogin() throws IOException {
        hub.requiredToken = "hf_saved";
        Files.writeString(home.resolve("token"), "hf_saved\r\n");

        assertThat(fetch().resolve("tokenizer.json")).hasContent("tokens");
    }

    @Test
    void theTokenDoesNotFollowARedirectToAnotherServer() throws IOException {
        try (MockHub storage = new MockHub()) {
            storage.files.put("tokenizer.json", "stored");
            hub.answers.put("tokenizer.json", MockHub.redirectTo(storage.endpoint()));
            environment.put("HF_TOKEN", "hf_right");

            assertThat(fetch().resolve("tokenizer.json")).hasContent("stored");
            assertThat(storage.requests).containsExactly("GET tokenizer.json null");
            assertThat(hub.requests).allMatch(request -> request.endsWith("Bearer hf_right"));
        }
    }

    @Test
    void offlineReadsEitherCacheAndAsksNothing() throws IOException {
        environment.put("HF_HUB_OFFLINE", "1");
        assertThatThrownBy(this::fetch).hasMessageContainingAll(MODEL, "HF_HUB_OFFLINE");

        Path standard = cacheAsPythonDoes();
        assertThat(fetch()).isEqualTo(standard);
        assertThat(hub.requests).isEmpty();

        environment.put("HF_HUB_OFFLINE", "0");
        Path own = fetch();
        environment.put("HF_HUB_OFFLINE", "True");
        assertThat(fetch()).isEqualTo(own).isNotEqualTo(standard);
    }

    @Test
    void takesWhatTheStandardCacheHasAndLeavesItAlone() throws IOException {
        Path standard = cacheAsPythonDoes();

        Path folder = fetch();

        assertThat(folder.resolve("tokenizer.json")).hasContent("cached");
        assertThat(folder.resolve("chat_template.jinja")).hasContent("chat");
        assertThat(standard.toFile().list()).containsExactly("tokenizer.json");
    }

    @Test
    void anOutageFallsBackToTheLastCopy() throws IOException {
        Path folder = fetch();
        hub.answers.put("tokenizer.json", MockHub.status(503));

        assertThat(fetch()).isEqualTo(folder);
    }

    @Test
    void aFailedDownloadLeavesNothingAndCanBeRetried() throws IOException {
        hub.answers.put("chat_template.jinja", MockHub.status(500));
        assertThatThrownBy(this::fetch).hasMessageContaining("HTTP 500 for chat_template.jinja");

        hub.answers.put("chat_template.jinja", MockHub.redirectTo(hub.endpoint()));
        assertThatThrownBy(this::fetch).hasMessageContaining("redirected more than 5 times");

        hub.answers.put("chat_template.jinja", exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write('c');
            exchange.getResponseBody().flush();
        });
        assertThatThrownBy(this::fetch).hasMessageContaining("cannot fetch " + MODEL);
        assertThat(home.resolve("warmpath/models--acme--tiny/snapshots")).isEmptyDirectory();

        hub.answers.clear();
        assertThat(fetch().resolve("chat_template.jinja")).hasContent("chat");
    }

    @Test
    void sizeAndTimeAreLimited() {
        assertThatThrownBy(() -> new ModelHub(environment, Duration.ofMinutes(1), 5).folderFor(MODEL))
                .hasMessageContaining("tokenizer.json is larger than 5 bytes");
        assertThatThrownBy(() -> new ModelHub(environment, Duration.ofSeconds(-1), 100).folderFor(MODEL))
                .hasMessageContaining("took too long");
    }

    @Test
    void explainsAMissingModelAndAWrongEndpoint() {
        assertThatThrownBy(() -> new ModelHub(environment).folderFor("acme/other"))
                .hasMessageContaining("no such model");

        hub.commit = "../elsewhere";
        assertThatThrownBy(this::fetch).hasMessageContaining("is HF_ENDPOINT a Hugging Face hub?");

        environment.put("HF_ENDPOINT", hub.endpoint().replace("http://", ""));
        assertThatThrownBy(this::fetch).hasMessageContaining("HF_ENDPOINT");
    }

    @Test
    void simultaneousDownloadsAgree() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        try {
            Callable<Path> download = this::fetch;
            for (Future<Path> folder : threads.invokeAll(Collections.nCopies(4, download))) {
                assertThat(folder.get().resolve("chat_template.jinja")).hasContent("chat");
            }
        } finally {
            threads.shutdown();
        }
    }

    private Path fetch() throws IOException {
        return new ModelHub(environment).folderFor(MODEL);
    }

    private Path cacheAsPythonDoes() throws IOException {
        Path model = home.resolve("hub/models--acme--tiny");
        Path snapshot = Files.createDirectories(model.resolve("snapshots").resolve(hub.commit));
        Files.writeString(Files.createDirectories(model.resolve("refs")).resolve("main"), hub.commit);
        Files.createSymbolicLink(
                snapshot.resolve("tokenizer.json"), Files.writeString(model.resolve("blob"), "cached"));
        return snapshot;
    }
}
