package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Its lines are those of the format's first version, which must open in every later release. */
class ReplayRecordingTest {
    private static final String HEADER = "{\"warmpath_recording\":1,\"key\":\"k\",\"conversation_share\":1.0}";
    private static final String FLEET = """
            {"time_ms":1000,"pool":"default","model":"m","policy":"warmpath","shadow":false,"admit_sessions":false,\
            "policy_classes":false,"workers":[\
            {"name":"a:1","role":"decode","block_size":16,"cache_tokens":100000,"prefill_tokens_per_second":20000,"per_token_ms":10},\
            {"name":"b:1","role":"decode","block_size":16,"cache_tokens":50000,"prefill_tokens_per_second":5000,"per_token_ms":30}]}""";

    private final StringWriter printed = new StringWriter();

    @TempDir
    Path folder;

    /** Conversations of four turns a second apart, each of which adds 160 tokens. */
    private static List<String> requests(int conversations) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 4 * conversations; i++) {
            int conversation = i / 4;
            int blocks = 10 * (i % 4 + 1);
            ByteBuffer ids = ByteBuffer.allocate(4 * blocks);
            IntStream.range(0, blocks).forEach(block -> ids.putInt(1000 * conversation + block));
            lines.add("""
                    {"time_ms":%d,"pool":"default","model":"m","outcome":"answered","policy_class":"chat","queue_ms":0,"total_ms":100,\
                    "conversation":"c%d","worker":"a:1","prompt_tokens":%d,"cached_tokens":%d,"longest_hit":%4$d,"requests_there":0,\
                    "block_size":16,"expected_prefill_ms":20,"headers_ms":2,"blocks":"%s"}""".formatted(
                            1000 + 300 * conversation + 1000 * (i % 4),
                            conversation,
                            16 * blocks + 1,
                            16 * (blocks - 10),
                            Base64.getEncoder().encodeToString(ids.array())));
        }
        return lines;
    }

    private Path write(String name, List<String> requests) throws IOException {
        return Files.write(
                folder.resolve(name),
                Stream.concat(Stream.of(HEADER, FLEET), requests.stream()).toList());
    }

    private int run(Object... arguments) {
        PrintWriter out = new PrintWriter(printed, true);
        return Main.commandLine()
                .setOut(out)
                .setErr(out)
                .execute(Stream.concat(Stream.of("replay", "--json", folder.resolve("r.json")), Stream.of(arguments))
                        .map(String::valueOf)
                        .toArray(String[]::new));
    }

    private JsonNode replay(Object... arguments) throws IOException {
        assertThat(run(arguments)).as(printed::toString).isZero();
        return new ObjectMapper().readTree(folder.resolve("r.json").toFile());
    }

    @Test
    void itNeedsNoOtherFlag() throws IOException {
        Path page = folder.resolve("r.html");
        JsonNode report = replay(write("r", requests(40)), "--html", page);

        assertThat(report.get("workers").intValue()).isEqualTo(2);
        // In these lines every turn follows its conversation, which no policy can better.
        assertThat(report.at("/recording/replayed/cached_share").doubleValue())
                .isBetween(0.55, report.at("/recording/recorded/cached_share").doubleValue());
        assertThat(report.get("policies")).hasSize(8).allMatch(policy -> policy.has("workers_needed"));
        assertThat(report.at("/policies/warmpath/classes/chat/served").intValue())
                .isEqualTo(120);
        assertThat(printed.toString())
                .contains(
                        "The goal is the recorded fleet's p90", "Record for longer", "Too few responses were watched");
        assertThat(Files.readString(page))
                .contains("cache of 100,000 tokens, prefill at 20,000", "cache of 50,000 tokens, prefill at 5,000");
    }

    @Test
    void replicasOlderPartsAndACutOffEndGiveWhatOneFileDoes() throws IOException {
        List<String> all = requests(40);
        JsonNode whole = replay(write("whole", all), "--policy=warmpath");
        List<String> odd =
                IntStream.range(0, 80).mapToObj(i -> all.get(2 * i + 1)).toList();
        Path older = write("a.1", odd.subList(0, 30));
        Path cut =
                write("b", IntStream.range(0, 80).mapToObj(i -> all.get(2 * i)).toList());
        Files.writeString(cut, all.get(0).substring(0, 70), StandardOpenOption.APPEND);

        JsonNode merged = replay(write("a", odd.subList(30, 80)), cut, older, "--policy=warmpath");

        assertThat(merged.get("requests").intValue()).isEqualTo(160);
        assertThat(merged.at("/policies/warmpath/cached_share")).isEqualTo(whole.at("/policies/warmpath/cached_share"));
        assertThat(printed.toString()).contains("b was cut off");
    }

    @Test
    void aShareOfTheConversationsIsReplayedAtTheWholeRate() throws IOException {
        Path file = write("r", requests(40));
        double whole = replay(file, "--policy=warmpath").get("rate").doubleValue();
        Files.writeString(file, Files.readString(file).replace("share\":1.0", "share\":0.5"));

        assertThat(replay(file, "--policy=warmpath").get("rate").doubleValue()).isCloseTo(2 * whole, within(0.01));
    }

    @Test
    void ofALongRecordingTheBusiestStretchIsKept() throws IOException {
        JsonNode report = replay(write("r", requests(40)), "--policy=warmpath", "--requests=50");

        assertThat(report.get("requests").intValue()).isEqualTo(50);
        // The first and last seconds have fewer conversations under way.
        assertThat(report.get("rate").doubleValue()).isGreaterThan(13);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            recording":1       | recording":2     | r, line 1, warmpath_recording: version 2 needs a later Warmpath
            "total_ms":100     | "total_ms":      | r, line 3: expected one JSON object
            "blocks":"         | "blocks":"?      | r, line 3, blocks: expected Base64
            "answered"         | "refused"        | holds no request that a worker served
            """)
    void aFaultIsNamed(String right, String wrong, String message) throws IOException {
        Path file = write("r", requests(2));
        Files.writeString(file, Files.readString(file).replace(right, wrong));

        assertThat(run(file)).isEqualTo(2);
        assertThat(printed.toString()).contains(message);
    }

    @Test
    void afterAChangeOfTheShareTheLatestOneCountsAndErrorsAreNoLoad() throws IOException {
        List<String> lines = requests(40);
        lines.add(100, HEADER.replace("1.0", "0.5"));
        lines.add(lines.get(101).replace("answered", "server_error"));
        lines.add(FLEET);

        assertThat(replay(write("r", lines), "--policy=warmpath")
                        .get("requests")
                        .intValue())
                .isEqualTo(60);
        assertThat(printed.toString())
                .contains("latest conversation_share, 0.5", "Another 1 were refused or got a server's error");
    }
}
