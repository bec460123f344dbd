package io.warmpath.e2e.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** A mistake in reading a page would let {@link ManualIT} pass without comparing anything. */
class ExampleTest {
    private static final String SCRIPT = "# Title\n\n```sh\n# A comment\necho one\n```\n\n";
    private static final String OUTPUT = "```text\none\n```\n";

    @Test
    void theOutputIsTheNextBlockOfTheSameSection() {
        assertThat(Example.opening(SCRIPT + "It prints:\n\n" + OUTPUT))
                .contains(new Example("# A comment\necho one\n", List.of("one")));
        for (String between : List.of("## Another section\n\n", "```yaml\nkey: value\n```\n\n")) {
            assertThat(Example.opening(SCRIPT + between + OUTPUT))
                    .contains(new Example("# A comment\necho one\n", List.of()));
        }
        assertThat(Example.opening(OUTPUT)).isEmpty();
    }

    @Test
    void onlyAnEllipsisAndTheWidthOfSpacesMayDiffer() {
        Example example = new Example("", List.of("worker   10.0.0.…:8000", "mode: e.ents", "worker…events"));

        assertThat(example.linesMissingFrom("worker 10.0.0.3:8000\r\nmode: events\r\n"))
                .containsExactly("mode: e.ents", "worker…events");
    }
}
