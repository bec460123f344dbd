package io.warmpath.server.demo;

import com.google.errorprone.annotations.FormatMethod;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.demo.Results.TokenCounts;
import io.warmpath.simulation.engine.EngineSpec;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** What the demo prints. */
final class Report {
    /** Longer than a block with any tokenizer, since only whole blocks are cached. */
    private static final String QUESTION = "A worker keeps the prompts that it has seen lately, in blocks of sixteen"
            + " tokens. If I ask you this question twice, how much of it will be computed the second time?";

    private final PrintWriter out;

    Report(PrintWriter out) {
        this.out = out;
    }

    void parts(Path envoy, String tokenizer) {
        print("Envoy:     %s%nTokenizer: %s%n", envoy, tokenizer);
    }

    void introduction(int users) {
        print(
                "Workers:   %d simulated vLLM servers, each caching %,d tokens%n",
                Stack.WORKERS, EngineSpec.DEFAULT.contextTokens());
        print("Traffic:   %d users in multi-turn chats, the same in both runs%n", users);
    }

    void heading(String text) {
        print("%n%s%n", text);
    }

    void progress(Duration passed, Results soFar) {
        print(
                "%5d s %,6d requests %6.1f%% cached %9s to first token%n",
                passed.toSeconds(),
                soFar.answers().size(),
                soFar.cachedPercent(),
                millis(soFar.meanFirstTokenMillis()));
    }

    void comparison(Results roundRobin, Results warmpath) {
        print("%n");
        print("%-30s %12s %12s%n", "", "Round-robin", "Warmpath");
        BiConsumer<String, Function<Results, String>> row =
                (name, figure) -> print("%-30s %12s %12s%n", name, figure.apply(roundRobin), figure.apply(warmpath));
        row.accept("Requests", run -> format("%,d", run.answers().size()));
        row.accept("Cache hits, of prompt tokens", run -> format("%.1f%%", run.cachedPercent()));
        row.accept("Prompt tokens computed", run -> format("%,d", run.computedTokens()));
        row.accept("Time to first token, mean", run -> millis(run.meanFirstTokenMillis()));
        row.accept("Time to first token, median", run -> millis(run.firstTokenMillis(50)));
        row.accept("Time to first token, p95", run -> millis(run.firstTokenMillis(95)));
        print(
                "%nWarmpath predicted the worker's count of cached tokens exactly on %,d of %,d requests.%n",
                warmpath.predictedExactly(TokenCounts::cached),
                warmpath.answers().size());
    }

    void mentionStay() {
        print("Run it with --stay to send requests of your own.%n");
    }

    void invitation(URI chatUrl, InetSocketAddress metrics) {
        String body = "{\"model\":\"" + Stack.MODEL + "\",\"messages\":[{\"role\":\"user\",\"content\":\"" + QUESTION
                + "\"}]}";
        print("%nSend this twice, and watch x-warmpath-worker and x-warmpath-cached-tokens:%n%n");
        print("curl -si %s -H 'content-type: application/json' -d '%s'%n", chatUrl, body);
        print(
                "%nThe status page is at http://%1$s/%nMetrics are at http://%1$s/metrics%nCtrl-C stops everything.%n",
                Addresses.text(metrics));
    }

    private static String millis(double millis) {
        return format("%,.0f ms", millis);
    }

    @FormatMethod
    private void print(String pattern, Object... values) {
        out.print(format(pattern, values));
        out.flush();
    }

    @FormatMethod
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
