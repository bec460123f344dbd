package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayCommandTest {
    private static final String CLASS = "<img src=x>\\u001b[2J";

    private final StringWriter printed = new StringWriter();

    @TempDir
    Path folder;

    private int replay(Object... arguments) {
        PrintWriter out = new PrintWriter(printed, true);
        return Main.commandLine()
                .setOut(out)
                .setErr(out)
                .execute(Stream.concat(Stream.of("replay"), Stream.of(arguments).map(String::valueOf))
                        .toArray(String[]::new));
    }

    /** Seven long prefixes in turn, at 20 requests a second. */
    private Path trace(int rows) throws IOException {
        return Files.write(
                folder.resolve("a&b.jsonl"),
                IntStream.range(0, rows)
                        .mapToObj(i -> """
                                {"timestamp": %d, "input_length": 4100, "output_length": 5, "block_size": 4096, \
                                "hash_ids": [%d, %d], "policy_class": "%s"}""".formatted(i * 50, i % 7, 100 + i, CLASS))
                        .toList());
    }

    private JsonNode json() throws IOException {
        return new ObjectMapper().readTree(folder.resolve("r.json").toFile());
    }

    private String replayWithReports(Path trace, String flags) throws IOException {
        Stream<Object> reports =
                Stream.of(trace, "--json", folder.resolve("r.json"), "--html", folder.resolve("r.html"));
        assertThat(replay(Stream.concat(reports, Stream.of(flags.split(" "))).toArray()))
                .as(printed::toString)
                .isZero();
        return Files.readString(folder.resolve("r.html"));
    }

    @Test
    void policyClassesKeepChatFastAndAreReportedOneByOne() throws IOException {
        Path trace = Files.write(
                folder.resolve("mixed.jsonl"),
                IntStream.range(0, 1200)
                        .mapToObj(i -> """
                                {"timestamp": %d, "input_length": %d, "output_length": 5, "block_size": 4096, \
                                "hash_ids": [%d], "policy_class": "%s"}""".formatted(i * 20, i % 2 == 0 ? 4000 : 100, i, i % 2 == 0 ? "batch" : "chat"))
                        .toList());
        String flags = "--workers 2 --policy warmpath";
        replayWithReports(trace, flags);
        JsonNode unqueued = json().at("/policies/warmpath/classes");
        replayWithReports(trace, flags + " --policy-classes " + Assets.root().resolve("examples/policy-classes.yaml"));
        JsonNode queued = json().at("/policies/warmpath/classes");

        assertThat(queued.at("/chat/first_token_ms/p99").doubleValue())
                .isBetween(1.0, unqueued.at("/chat/first_token_ms/p99").doubleValue() / 20);
        assertThat(queued.at("/chat/served").intValue()).isEqualTo(450);
        assertThat(queued.at("/batch/rejected").intValue())
                .isPositive()
                .isEqualTo(450 - queued.at("/batch/served").intValue());
        assertThat(queued.at("/batch/queued_ms/p50").doubleValue()).isGreaterThan(1000);
        assertThat(printed.toString()).contains("warmpath batch", "Rejected");
    }

    /** A command that read the file by a path of its own could skip a rule. */
    @ParameterizedTest
    @ValueSource(
            strings = {"replay agents", "check", "serve --workers 127.0.0.1:1", "envoy-config --workers 127.0.0.1:1"})
    void everyCommandJudgesAPolicyFileAlike(String command) throws IOException {
        Path file = Files.writeString(folder.resolve("p.yaml"), "policy_classes:\n- {name: a, quantum: 0}\n");

        int status = Main.commandLine()
                .setErr(new PrintWriter(printed, true))
                .execute((command + " --policy-classes " + file).split(" "));

        assertThat(status).isEqualTo(2);
        assertThat(printed.toString()).contains("p.yaml:2: policy_classes.quantum: expected a whole number from 1");
    }

    @Test
    void theThreeReportsSayWhatIsGainedAndHowManyWorkersAreNeeded() throws IOException {
        String page = replayWithReports(trace(400), "--workers 4,cache=13000 --goal 300 --policy warmpath,round-robin");
        JsonNode ours = json().at("/policies/warmpath");
        JsonNode blind = json().at("/policies/round-robin");

        assertThat(ours.get("cached_share").doubleValue())
                .isGreaterThan(blind.get("cached_share").doubleValue() + 0.5);
        assertThat(ours.get("highest_rate").doubleValue())
                .isGreaterThan(2 * blind.get("highest_rate").doubleValue());
        assertThat(ours.get("workers_needed").intValue())
                .isLessThan(blind.get("workers_needed").intValue());
        // Every prompt misses, so a request takes 180 ms of prefill, and at most 4 steps of 34 ms, on one of 4 workers.
        assertThat(blind.get("highest_rate").doubleValue()).isBetween(4 / 0.316, 4 / 0.180);
        String finding = "Against round-robin, warmpath takes under 0.01x the time to first token and 0.";
        assertThat(printed.toString()).contains(finding, "Workers needed at 20.1/s", "<img src=x>?[2J");
        assertThat(page)
                .contains(finding, "a&amp;b.jsonl", "&lt;img src=x&gt;")
                .doesNotContain("<img", "<script", "http:", "https:", "NaN");
        assertThat(page.split("<svg", -1)).hasSize(1 + 5);
    }

    @Test
    void agentsSetTheirOwnPaceWithTheRecordedPauses() throws IOException {
        Path sessions = Files.writeString(folder.resolve("s.jsonl"), """
            {"block_size": 64, "requests": [{"t": 0, "in": 64, "out": 1, "hash_ids": [1]}, \
            {"t": 200, "in": 128, "out": 1, "hash_ids": [1, 2]}]}""");

        replayWithReports(sessions, "--agents 5 --workers 1 --policy warmpath");
        assertThat(json().at("/policies/warmpath/turns_per_second").doubleValue())
                .isBetween(0.049, 0.052);
        assertThat(json().at("/policies/warmpath/longest_wait_ms").doubleValue())
                .isBetween(6.0, 20.0);
        assertThat(printed.toString()).contains("500 requests from 5 agents", "Turns/s");

        replayWithReports(sessions, "--agents 5 --workers 1 --policy warmpath --max-pause 20");
        assertThat(json().at("/policies/warmpath/turns_per_second").doubleValue())
                .isBetween(0.49, 0.52);

        // No pass is as short as this goal.
        replayWithReports(sessions, "--agents 2 --workers 1 --policy warmpath --max-pause 0 --goal 1");
        assertThat(json().at("/policies/warmpath/most_agents").intValue()).isZero();
        assertThat(json().at("/policies/warmpath/highest_rate").isNull()).isTrue();
    }

    @Test
    void admittingSessionsKeepsTooManyAgentsOffTheCacheCliff() throws IOException {
        List<String> lines = new ArrayList<>();
        for (int session = 0; session < 50; session++) {
            StringJoiner turns = new StringJoiner(", ", "{\"block_size\": 128, \"requests\": [", "]}");
            for (int turn = 0; turn < 8 + session % 17; turn++) {
                turns.add("{\"t\": %s, \"in\": %d, \"out\": 15, \"hash_ids\": %s}"
                        .formatted(
                                turn * 0.3,
                                (20 + turn) * 128,
                                IntStream.range(0, 20 + turn).boxed().toList()));
            }
            lines.add(turns.toString());
        }
        Path sessions = Files.write(folder.resolve("s.jsonl"), lines);
        String flags = "--agents 40 --workers 1,cache=65536,batch=2048 --policy warmpath";

        replayWithReports(sessions, flags);
        JsonNode without = json().at("/policies/warmpath");
        replayWithReports(sessions, flags + " --admit-sessions");
        JsonNode with = json().at("/policies/warmpath");

        assertThat(with.get("turns_per_second").doubleValue())
                .isGreaterThan(2 * without.get("turns_per_second").doubleValue());
        assertThat(with.get("cached_share").doubleValue()).isGreaterThan(0.85);
        assertThat(with.get("longest_wait_ms").doubleValue()).isLessThan(60_000);
    }

    @Test
    void oneRowIsEnoughForEveryReport() throws IOException {
        assertThat(replayWithReports(trace(1), "--goal 1000,50")).doesNotContain("NaN", "Infinity");
        assertThat(json().get("policies"))
                .hasSize(7)
                .allMatch(policy -> policy.get("workers_needed").intValue() == 1);
        assertThat(json().at("/policies/lmetric/sent_per_second").isNull()).isTrue();
    }

    @Test
    void anOverloadedPolicyShowsNoFigures() throws IOException {
        String page = replayWithReports(trace(1500), "--workers 1 --rate 1000000 --policy lmetric");

        assertThat(json().at("/policies/lmetric")).hasToString("{\"overloaded\":true}");
        assertThat(page).contains("Overloaded").doesNotContain("<svg");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --rate=0                          | --rate: expected 0.01 to 1000000
            --rate=NaN                        | --rate: expected 0.01 to 1000000
            --agents=0                        | --agents: expected 1 to 20000
            --agents=2                        | a closed loop needs agent sessions or generated traffic
            --max-pause=5                     | applies only to a file of agent sessions
            --goal=2s                         | --goal: expected milliseconds
            --goal=1,2,3                      | --goal: expected milliseconds
            --goal=p101:5                     | expected a percentile above 0 and up to 100
            --goal=paid:500                   | no measured request is of the class 'paid'
            --model=m                         | apply only to a file of serve --record
            --policy=best                     | expected one of warmpath
            --workers=2,gpus=1                | --workers 2,gpus=1: expected KEY=VALUE
            --workers=2,join=5                | at least one worker that decodes must be there from the start
            --workers=1000,cache=100000000    | blocks in all
            --workers=2,cache=1000            | longer than the smallest worker
            --html=absent/r.html              | expected a file in a folder that exists
            """)
    void aMistakeIsExplained(String flag, String message) throws IOException {
        assertThat(replay(trace(4), flag)).isEqualTo(2);
        assertThat(printed.toString()).contains(message).doesNotContain("\tat ");
    }

    @Test
    void aReportNeverOverwritesTheTrace() throws IOException {
        Path trace = trace(4);

        assertThat(replay(trace, "--json", trace)).isEqualTo(2);
        assertThat(Files.readAllLines(trace)).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({"'2000,10', Split this fleet into", "2000, Do not split"})
    void itSaysWhetherToSplitAFleet(String goal, String advice) throws IOException {
        Path trace = Files.write(
                folder.resolve("long.jsonl"),
                IntStream.range(0, 400).mapToObj(i -> """
{"timestamp": %d, "input_length": 8000, "output_length": 30, "block_size": 8192, "hash_ids": [%d]}""".formatted(i * 300, i)).toList());

        String page = replayWithReports(trace, "--workers 4,block=1024 --policy warmpath --try-splits --goal " + goal);

        assertThat(List.of(page, printed.toString()))
                .allMatch(report -> report.contains(advice) && report.contains("1 + 3"));
        assertThat(json().path("splits").findValuesAsText("prefill_workers")).containsExactly("0", "1", "2", "3");
    }

    @Test
    void aClassHasItsOwnGoalAtAnyPercentile() throws IOException {
        Path trace = Files.write(
                folder.resolve("mixed.jsonl"),
                IntStream.range(0, 800)
                        .mapToObj(i ->
                                """
        {"timestamp": %d, "input_length": %d, "output_length": 5, "block_size": 32768, \
        "hash_ids": [%d], "policy_class": "%s"}""".formatted(i * 500, i % 2 == 0 ? 30_000 : 100, i, i % 2 == 0 ? "batch" : "chat"))
                        .toList());

        replayWithReports(trace, "--workers 2,block=1024 --policy warmpath --goal CHAT:p99:1000 --goal batch:p50:5000");

        assertThat(json().at("/policies/warmpath/within_goal_shares"))
                .hasSize(2)
                .allMatch(share -> share.doubleValue() == 1);
        assertThat(json().at("/policies/warmpath/workers_needed").intValue()).isEqualTo(2);
        assertThat(printed.toString()).contains("Goal 1: 99% of CHAT requests get a first token within 1,000 ms");

        // A batch prompt alone takes longer than this.
        replayWithReports(trace, "--workers 2,block=1024 --policy warmpath --goal p99:1000");

        assertThat(json().at("/policies/warmpath/within_goal_share").doubleValue())
                .isEqualTo(0.5);
        assertThat(json().at("/policies/warmpath/workers_needed").isNull()).isTrue();
    }

    @Test
    void aRateThatWasNeverSentGetsNoFigure() throws IOException {
        String turns = IntStream.range(0, 20)
                .mapToObj(turn -> "{\"t\": %d, \"in\": 64, \"out\": 5, \"hash_ids\": [%d]}".formatted(2 * turn, turn))
                .collect(Collectors.joining(", ", "{\"block_size\": 64, \"requests\": [", "]}"));
        Path sessions = Files.write(folder.resolve("s.jsonl"), Collections.nCopies(100, turns));

        replayWithReports(sessions, "--workers 2 --policy warmpath --rate 100 --goal 1000");

        JsonNode ours = json().at("/policies/warmpath");
        assertThat(ours.get("workers_needed").isNull()).isTrue();
        assertThat(ours.get("highest_rate").isNull()).isTrue();
        // All sessions at once send a request every two seconds each.
        assertThat(ours.get("highest_load_met").doubleValue()).isBetween(35.0, 55.0);
        assertThat(printed.toString())
                .contains("There is no fleet size for 100 requests a second", "at least ", "rate not sent");
    }

    @Test
    void requestsThatDoNotFitTheCacheMissTheGoalAndTheSummarySaysSo() throws IOException {
        Path trace = Files.write(
                folder.resolve("long.jsonl"),
                IntStream.range(0, 80)
                        .mapToObj(i -> """
        {"timestamp": %d, "input_length": %d, "output_length": 5, "block_size": 65536, "hash_ids": [%d]}""".formatted(i * 500, i % 2 == 0 ? 40_000 : 100, i))
                        .toList());

        String page = replayWithReports(trace, "--workers 1,cache=32000 --policy warmpath,round-robin --goal 1000");

        assertThat(json().at("/policies/warmpath/within_goal_share").doubleValue())
                .isEqualTo(0.5);
        assertThat(json().at("/policies/warmpath/workers_needed").isNull()).isTrue();
        assertThat(List.of(page, printed.toString()))
                .allMatch(report -> report.contains("No policy meets the goal on 1 worker.")
                        && report.contains("40 requests. They miss any goal.")
                        && report.contains("were not measured on any GPU"));
    }
}
