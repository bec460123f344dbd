package io.warmpath.e2e.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Jar;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the example that opens each guide, exactly as it is printed. */
class ManualIT {
    private static final Path DOCS = Assets.root().resolve("docs");

    private static final String EMBEDDING = "how-to/embed.md";

    static List<String> guides() throws IOException {
        try (Stream<Path> howTos = Files.list(DOCS.resolve("how-to"))) {
            return Stream.concat(
                            Stream.of("start/own-engines.md", "start/estimate-gain.md"),
                            howTos.map(page -> "how-to/" + page.getFileName()).sorted())
                    .filter(page -> page.endsWith(".md") && !page.equals(EMBEDDING))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("guides")
    void theOpeningExampleSucceedsAndPrintsWhatThePageShows(String page) throws Exception {
        Example example = Example.opening(Files.readString(DOCS.resolve(page)))
                .orElseThrow(() -> new AssertionError(page + " has no sh block"));
        Jar.Result probe = Sandbox.probe();
        assumeTrue(probe.status() == 0, "the examples need Linux namespaces, unshare and ip: " + probe.err());

        Jar.Result result = new Sandbox().run(example.script());

        String output = result.out() + "\n" + result.err();
        assertThat(result.status())
                .as("the status of %s, which printed:\n%s", page, output)
                .isZero();
        assertThat(example.linesMissingFrom(output))
                .as("lines that %s shows, but that are not in:\n%s", page, output)
                .isEmpty();
    }

    /** LibraryExampleIT compiles and runs that program. */
    @Test
    void theEmbeddingGuideQuotesTheLibraryExample() throws IOException {
        Matcher block =
                Pattern.compile("```java\n(.+?)```", Pattern.DOTALL).matcher(Files.readString(DOCS.resolve(EMBEDDING)));

        assertThat(block.find()).as("%s has a java block", EMBEDDING).isTrue();
        assertThat(Assets.root().resolve("examples/library/src/main/java/example/TwoRequests.java"))
                .content()
                .containsIgnoringWhitespaces(block.group(1));
    }
}
