package io.warmpath.simulation.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.api.QueueHints;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TraceFileTest {
    private static final String FIRST =
            "{'timestamp': 1000, 'input_length': 600, 'output_length': 5, 'hash_ids': [1, 2]}";
    private static final String SECOND =
            "{'timestamp': 1500.5, 'input_length': 512, 'output_length': 0, 'hash_ids': [1]}";
    private static final String SIZES = "'input_length': 10, 'output_length': 1, 'hash_ids': [7]";

    @TempDir
    Path folder;

    private Path file(String... lines) throws IOException {
        return Files.writeString(
                folder.resolve("t.jsonl"), String.join("\n", lines).replace('\'', '"'));
    }

    private static List<TraceRequest> read(Path file, double speed) {
        TraceFile workload = new TraceFile(file);
        try (Trace trace = workload.open(speed * workload.naturalRate())) {
            return Stream.generate(trace::next).takeWhile(Objects::nonNull).toList();
        }
    }

    /** For each request, what it waits for and then for how many milliseconds. */
    private static List<String> waits(List<TraceRequest> requests) {
        return requests.stream()
                .map(request -> request.after() + "+" + request.delayNanos() / 1_000_000)
                .toList();
    }

    @Test
    void rowsAreTimedFromTheFirstAndScaledToTheRate() throws IOException {
        List<TraceRequest> requests = read(file(FIRST, SECOND), 2);

        assertThat(requests).extracting(TraceRequest::delayNanos).containsExactly(0L, 250_250_000L);
        assertThat(requests).extracting(TraceRequest::outputTokens).containsExactly(5, 1);
        assertThat(requests.get(0).prompt())
                .usingRecursiveComparison()
                .isEqualTo(new TracePrompt(600, new long[] {1, 2}, 512));
    }

    @Test
    void aFileAsPeopleSaveItReadsAsTheCleanOne() throws IOException {
        List<TraceRequest> clean = read(file(FIRST, SECOND), 1);
        String aliased = FIRST.replace("timestamp", "Created_Time").replace("_length", "_tokens");

        for (String[] lines : new String[][] {
            {"\uFEFF" + FIRST + "\r", SECOND + "\r", ""},
            {"\uFEFF", " \t\r", FIRST, "", "", SECOND, "\r", ""},
            {FIRST + "\r" + SECOND},
            {aliased, SECOND.replace("512", "512.0").replace("}", ", 'session_id': null, 'note': {}}")}
        }) {
            assertThat(read(file(lines), 1)).usingRecursiveComparison().isEqualTo(clean);
        }
        assertThat(read(gzip(file(FIRST, SECOND)), 1))
                .usingRecursiveComparison()
                .isEqualTo(clean);
    }

    private Path gzip(Path plain) throws IOException {
        Path zipped = folder.resolve("zipped");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(zipped))) {
            Files.copy(plain, out);
        }
        return zipped;
    }

    @Test
    void aTurnWaitsForTheOneBeforeItInItsSession() throws IOException {
        Path file = file(
                "{'timestamp': 0, 'session_id': 'a', 'policy_class': 'gold', 'priority': -3, 'strict_priority': 2, 'tenant': 't', "
                        + SIZES + "}",
                "{'timestamp': 900, 'session_id': 'a', " + SIZES + "}",
                "{'timestamp': 100, 'session_id': 7, " + SIZES + "}",
                "{'timestamp': 5000, 'delay': 40, 'session_id': 'a', " + SIZES + "}",
                "{'delay_ms': 25, 'session_id': 7, " + SIZES + "}");
        List<TraceRequest> requests = read(file, 1);

        assertThat(waits(requests)).containsExactly("[]+0", "[0]+900", "[]+100", "[1]+40", "[2]+25");
        assertThat(requests).extracting(TraceRequest::session).containsExactly("a", "a", "7", "a", "7");
        assertThat(requests.get(0).hints()).isEqualTo(new QueueHints("gold", null, "t", -3, 2L));
        assertThat(requests.get(1).hints()).isEqualTo(QueueHints.NONE);
    }

    @Test
    void aRowWaitsForThoseThatItNames() throws IOException {
        Path file = file(
                "{'timestamp': 0, 'request_id': 'x', " + SIZES + "}",
                "{'timestamp': 10, 'request_id': 'y', 'wait_for': [], " + SIZES + "}",
                "{'timestamp': 999, 'request_id': 'z', 'wait_for': ['x', 'y'], 'delay': 5, 'tool_wait_ms': 30, " + SIZES
                        + "}");

        assertThat(waits(read(file, 1))).containsExactly("[]+0", "[]+10", "[0, 1]+35");
    }

    private static String call(double seconds, double duration) {
        return "{'t': " + seconds + ", 'type': 's', 'in': 130, 'out': 9, 'hash_ids': [1, 2], 'api_time': " + duration
                + "}";
    }

    private static String subagent(double seconds, String... calls) {
        return "{'t': " + seconds + ", 'type': 'subagent', 'requests': [" + String.join(",", calls) + "]}";
    }

    private static String session(String scope, String... entries) {
        return "{'block_size': 64, 'hash_id_scope': '" + scope + "', 'requests': [" + String.join(",", entries) + "]}";
    }

    @Test
    void subagentsForkFromTheirParentAndJoinTheFirstTurnAfterTheirEnd() throws IOException {
        Path file = file(
                session(
                        "local",
                        call(0, 2),
                        subagent(3, call(3, 1), call(5, 1)),
                        subagent(3, call(0.5, 20)),
                        call(8, 1),
                        call(30, 1),
                        call(4000, 1)),
                session("local", call(0, 1)));

        assertThat(waits(read(file, 2)))
                .containsExactly(
                        "[]+0",
                        "[0]+1000",
                        "[1]+1000",
                        "[0]+1500",
                        "[2, 0]+2000",
                        "[3, 4]+6500",
                        "[5]+60000",
                        "[]+3500");
    }

    @Test
    void sessionsShareTheirOpeningAndATurnNamesTheAnswerThatTheNextOneQuotes() throws IOException {
        String session = "{'block_size': 64, 'tool_tokens': 100, 'system_tokens': 30, 'requests': ["
                + "{'t': 0, 'in': 200, 'out': 70, 'hash_ids': [1, 2, 3]},"
                + "{'t': 1, 'in': 330, 'out': 70, 'hash_ids': [1, 2, 3, 4, 5]},"
                + "{'t': 2, 'in': 390, 'out': 70, 'hash_ids': [1, 2, 3, 4, 5, 6]},"
                + "{'t': 3, 'in': 470, 'out': 70, 'hash_ids': [1, 7, 8, 9, 10, 11, 12]}]}";
        List<TracePrompt> prompts = read(file(session, session), 1).stream()
                .map(TraceRequest::prompt)
                .toList();

        assertThat(Arrays.mismatch(prompts.get(0).ids(), prompts.get(4).ids())).isEqualTo(2);
        // The second answer is longer than what the third prompt adds, and the fourth prompt rewrites the third.
        assertThat(prompts.subList(0, 4)).extracting(TracePrompt::namedTokens).containsExactly(270, 330, 384, 448);
        assertThat(prompts.get(0).ids()).isEqualTo(prompts.get(2).ids());
    }

    @Test
    void aClosedLoopPlaysEverySessionInEachLapWithNewText() throws IOException {
        Sessions sessions = new TraceFile(
                        file(session("local", call(0, 1)), session("local"), session("global", call(0, 1), call(2, 1))))
                .sessions(1);
        List<List<TraceRequest>> played =
                Stream.generate(sessions::nextSession).limit(4).toList();

        assertThat(played.subList(0, 2)).extracting(List::size).containsExactlyInAnyOrder(1, 2);
        assertThat(played)
                .extracting(session -> session.get(0).prompt().ids()[0])
                .doesNotHaveDuplicates();
        assertThat(played.stream().flatMap(List::stream))
                .extracting(TraceRequest::number)
                .containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
    }

    @ParameterizedTest
    @CsvSource({"local, false", "global, true"})
    void sessionsShareOnlyGlobalIds(String scope, boolean shared) throws IOException {
        List<TraceRequest> requests = read(file(session(scope, call(0, 1), call(2, 1)), session(scope, call(0, 1))), 1);

        assertThat(requests.get(1).prompt().ids())
                .isEqualTo(requests.get(0).prompt().ids());
        assertThat(Arrays.equals(
                        requests.get(2).prompt().ids(), requests.get(0).prompt().ids()))
                .isEqualTo(shared);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'timestamp': 1000,  | ``                                  | line 3, timestamp: missing
            1000                | 999                                 | line 3, timestamp: earlier than
            1000                | 1e15                                | line 3, timestamp: more than 31 days
            1000                | 'noon'                              | line 3, timestamp: expected a time
            600                 | 0                                   | line 3, input_length: expected a whole number from 1
            600                 | 600.5                               | line 3, input_length: expected a whole number
            600                 | 1e30                                | line 3, input_length: expected a whole number
            : 5,                | : -1,                               | line 3, output_length: expected a whole number from 0
            [1, 2]              | [1]                                 | line 3, hash_ids: 600 tokens need 2, not 1
            [1, 2]              | [1, 2, 3]                           | line 3, hash_ids: 600 tokens need 2, not 3; give block_size
            [1, 2]              | [1, 'b']                            | line 3, hash_ids[1]: expected a whole number
            [1, 2]              | [1, 18446744073709551616]           | line 3, hash_ids[1]: expected a whole number
            [1, 2]              | [1, NaN]                            | line 3, hash_ids[1]: expected a whole number of at most 64 bits, not NaN
            [1, 2]              | [1, 1e17]                           | line 3, hash_ids[1]: expected a whole number
            : 1000              | : NaN                               | line 3, timestamp: expected a time that is not negative, not NaN
            [1, 2]              | 12                                  | line 3, hash_ids: expected a list
            }                   | , 'input_tokens': 600}              | line 3, input_tokens: means the same as input_length
            }                   | , 'Timestamp': 2000}                | line 3, Timestamp: given twice
            }                   | , 'priority': 'high'}               | line 3, priority: expected a whole number
            }                   | , 'strict_priority': -1}            | line 3, strict_priority: expected a whole number from 0
            }                   | , 'session_id': []}                 | line 3, session_id: expected a name
            }                   | , 'wait_for': ['later']}            | line 3, wait_for: none of the
            }                   | ``                                  | line 3: expected one JSON object on each line
            }                   | } {}                                | line 3: expected one JSON object on each line
            """)
    void aWrongRowIsNamedByLineAndField(String right, String wrong, String message) throws IOException {
        Path file = file(FIRST + "\r", "", FIRST.replace(right, wrong));

        assertThatThrownBy(() -> new TraceFile(file))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith(file + ", " + message);
    }

    @Test
    void aFaultInASubagentIsNamedByItsPath() throws IOException {
        Path file = file(session("local", call(0, 1), subagent(1, call(1, 1).replace("'in': 130,", ""))));

        assertThatThrownBy(() -> new TraceFile(file))
                .hasMessageEndingWith("line 1, requests[1].requests[0].in: missing");
    }

    @Test
    void aFileThatIsNoTraceIsRefused() throws IOException {
        assertThatThrownBy(() -> new TraceFile(file("", " "))).hasMessageEndingWith("holds no requests");
        assertThatThrownBy(() -> new TraceFile(file("[" + FIRST + "]")))
                .hasMessageContaining("line 1: expected an object");
        assertThatThrownBy(() -> new TraceFile(folder.resolve("absent"))).hasMessageEndingWith("no such file");

        Path zipped = gzip(file(FIRST, SECOND));
        Files.write(zipped, Arrays.copyOf(Files.readAllBytes(zipped), 40));
        assertThatThrownBy(() -> new TraceFile(zipped))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining("cannot be read");
    }

    @Test
    void classesAreLimited() throws IOException {
        Path file = file(IntStream.rangeClosed(0, MooncakeTrace.MAX_CLASSES)
                .mapToObj(i -> "{'timestamp': 0, 'policy_class': " + i + ", " + SIZES + "}")
                .toArray(String[]::new));

        assertThatThrownBy(() -> new TraceFile(file))
                .hasMessageContaining("line 33, policy_class: a trace may have at most 32");
    }

    @Test
    void anIdMayBeWrittenWithADecimalPoint() throws IOException {
        assertThat(read(file(FIRST.replace("[1, 2]", "[1.0, 2.0]"), SECOND), 1)
                        .get(0)
                        .prompt())
                .usingRecursiveComparison()
                .isEqualTo(new TracePrompt(600, new long[] {1, 2}, 512));
    }
}
