package io.warmpath.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** Files that tests need from outside the repository. Asking for a missing one skips the test. */
public final class Assets {
    private Assets() {}

    /** The root of the checkout. */
    public static Path root() {
        return Path.of(System.getProperty("warmpath.root"));
    }

    /** A file or folder under the {@code shared} folder beside the checkout. */
    public static Path shared(String relativePath) {
        Path shared = root().resolveSibling("shared");
        assumeTrue(
                Files.isDirectory(shared),
                "they read public templates, traces and recordings from ../shared, which is not part of a clone");
        return shared.resolve(relativePath);
    }

    /** The folder of a tokenizer named in {@code scripts/fetch-test-assets.sh}. */
    public static Path tokenizer(String name) {
        Path folder = fetched().resolve("tokenizers").resolve(name);
        assumeTrue(Files.isDirectory(folder), "they need a tokenizer that is fetched with npm, which is missing");
        return folder;
    }

    /** A Python that has {@code scripts/test-requirements.txt} installed. */
    public static Path python() {
        return fetched().resolve("venv/bin/python");
    }

    /** A file that {@code scripts/fetch-cluster-tools.sh} gets, or in its profile {@code scripts/fetch-gateway-tools.sh}. */
    public static Path cluster(String relativePath) {
        return fetched()
                .resolve(System.getProperty("warmpath.tools", "cluster"))
                .resolve(relativePath);
    }

    private static Path fetched() {
        return Path.of(System.getProperty("warmpath.test.assets"));
    }
}
