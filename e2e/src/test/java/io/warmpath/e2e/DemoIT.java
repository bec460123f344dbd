package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.testing.Assets;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
    private static final Set<String> NOT_IN_A_NEW_CHECKOUT = Set.of("target", ".git");
    private static final String TOKENIZER = "--tokenizer=" + Assets.tokenizer("smollm2");

    /** The script builds, so it gets a checkout of its own rather than replace the jar that is under test. */
    @Test
    @Timeout(600)
    void theQuickstartBuildsComparesAndServesItsCurlLineUntilStopped(@TempDir Path folder) throws Exception {
        Path checkout = folder.resolve("a checkout");
        copySources(Assets.root(), checkout);
        Process demo = new ProcessBuilder(
                        checkout.resolve("examples/quickstart.sh").toString(), TOKENIZER, "--seconds=8", "--stay")
                .redirectErrorStream(true)
                .start();
        try {
            String output = readThrough(demo, "Ctrl-C");

            assertThat(find(output, "Requests +(\\d+) +\\1\n")).isNotEqualTo("0");
            assertThat(Double.parseDouble(find(output, "Cache hits.*% +([\\d.]+)%")))
                    .isGreaterThan(Double.parseDouble(find(output, "Cache hits\\D+([\\d.]+)%")));
            assertThat(output).containsPattern("Time to first token, mean +[\\d,]+ ms +[\\d,]+ ms");

            String curl = find(output, "\n(curl .*)");
            assertThat(shell(curl)).contains("200 OK", "x-warmpath-cached-tokens: 0", "simulated worker");
            eventually(() -> assertThat(shell(curl)).containsPattern("x-warmpath-cached-tokens: [1-9]"));

            ProcessHandle envoy = demo.children().findFirst().orElseThrow();
            Path bootstrap = Path.of(find(envoy.info().commandLine().orElseThrow(), "--config-path (\\S+)"));
            assertThat(bootstrap).exists();
            demo.destroy();
            demo.waitFor();
            assertThat(envoy.isAlive()).isFalse();
            assertThat(bootstrap).doesNotExist();
        } finally {
            demo.descendants().forEach(ProcessHandle::destroyForcibly);
            demo.destroyForcibly();
        }
    }

    @Test
    void withoutStayItEndsAfterTheTableOnASplitFleetToo() throws Exception {
        Jar.Result result = Jar.run("demo", TOKENIZER, "--seconds=1", "--prefill-workers=1");

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("Cache hits", "--stay", "1 of the workers for prefill");
    }

    @Test
    void aBusyPortIsReportedBeforeAnyWork() throws Exception {
        try (ServerSocket busy = new ServerSocket(0, 1, Loopback.at(0).getAddress())) {
            Jar.Result result = Jar.run("demo", TOKENIZER, "--port=" + busy.getLocalPort());

            assertThat(result.status()).isEqualTo(1);
            assertThat(result.err()).startsWith("warmpath: cannot listen on 127.0.0.1:" + busy.getLocalPort());
            assertThat(result.out()).isEmpty();
        }
    }

    private static void copySources(Path from, Path to) throws IOException {
        Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
        if (Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)) {
            for (String name : from.toFile().list()) {
                if (!NOT_IN_A_NEW_CHECKOUT.contains(name)) {
                    copySources(from.resolve(name), to.resolve(name));
                }
            }
        }
    }

    /** Its output, to the end or to the first line that starts as given. */
    private static String readThrough(Process process, String lastLineStart) throws IOException {
        StringBuilder output = new StringBuilder();
        BufferedReader lines = process.inputReader(UTF_8);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            output.append(line).append('\n');
            if (line.startsWith(lastLineStart)) {
                break;
            }
        }
        return output.toString();
    }

    private static String find(String text, String pattern) {
        assertThat(text).containsPattern(pattern);
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private static String shell(String command) throws IOException {
        Process shell = new ProcessBuilder("sh", "-c", command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        return new String(shell.getInputStream().readAllBytes(), UTF_8);
    }
}
