package io.warmpath.simulation.bench;

import io.warmpath.simulation.engine.Timing;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TraceFile;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;

/** A trace's requests, grouped by session and timed beforehand. A play is one run of one session by a lane. */
public final class Corpus {
    private static final int TOKENS_PER_ID = 512;
    private static final int PRODUCTS = 4;
    private static final int MAX_REQUESTS = 1_000_000;

    /** The share of the KV cache at which decode steps are timed. */
    private static final double KV_USAGE = 0.5;

    /** One request. Its timing assumes that only its session's last turn is cached, wherever it is placed. */
    record Turn(TraceRequest request, long prefillNanos, long decodeNanos) {}

    private final List<List<Turn>> plays;

    private Corpus(List<List<Turn>> plays) {
        this.plays = plays;
    }

    /** Takes the first million requests. */
    public static Corpus read(Path file) {
        TraceFile source = new TraceFile(file);
        Map<Object, List<Turn>> bySession = new LinkedHashMap<>();
        try (Trace trace = source.open(source.naturalRate())) {
            for (TraceRequest request = trace.next();
                    request != null && request.number() < MAX_REQUESTS;
                    request = trace.next()) {
                Object session = request.session() != null ? request.session() : request.number();
                List<Turn> play = bySession.computeIfAbsent(session, unused -> new ArrayList<>());
                int known = play.isEmpty()
                        ? 0
                        : play.get(play.size() - 1).request().prompt().tokens();
                play.add(new Turn(
                        request,
                        Timing.GPU.prefillNanos(Math.max(1, request.prompt().tokens() - known), known),
                        request.outputTokens()
                                * Timing.GPU.decodeNanos(request.prompt().tokens(), KV_USAGE)));
            }
        }
        return new Corpus(List.copyOf(bySession.values()));
    }

    /** Writes agents' sessions as a Mooncake trace. Each grows turn by turn, after one of a few system prompts. */
    public static void generate(Path file, int sessions, long seed) throws IOException {
        RandomGenerator random = new SplittableRandom(seed);
        long nextId = 1000;
        try (Writer out = Files.newBufferedWriter(file, StandardOpenOption.CREATE_NEW)) {
            for (int session = 0; session < sessions; session++) {
                int product = random.nextInt(PRODUCTS);
                List<Long> whole = new ArrayList<>(LongStream.range(0, 8 + 2L * product)
                        .map(i -> 100L * product + i)
                        .boxed()
                        .toList());
                int tokens = whole.size() * TOKENS_PER_ID + random.nextInt(2000, 6000);
                for (int turn = random.nextInt(3, 14); turn > 0; turn--) {
                    while (whole.size() < tokens / TOKENS_PER_ID) {
                        whole.add(nextId++);
                    }
                    List<Long> ids = new ArrayList<>(whole);
                    if (tokens % TOKENS_PER_ID > 0) {
                        ids.add(nextId++);
                    }
                    int output = random.nextInt(20, 200);
                    out.write("{\"timestamp\": 0, \"session_id\": \"s" + session + "\", \"input_length\": " + tokens
                            + ", \"output_length\": " + output + ", \"hash_ids\": " + ids + "}\n");
                    tokens += output + random.nextInt(200, 1600);
                }
            }
        }
    }

    /** Plays are numbered without end. Each pass over the corpus gets new block ids, so it cannot hit older blocks. */
    List<Turn> play(long number) {
        long pass = new SplittableRandom(number / plays.size()).nextLong();
        List<Turn> play = new ArrayList<>();
        for (Turn turn : plays.get((int) (number % plays.size()))) {
            TraceRequest request = turn.request();
            long[] ids =
                    LongStream.of(request.prompt().ids()).map(id -> id ^ pass).toArray();
            TracePrompt prompt = new TracePrompt(
                    request.prompt().tokens(), ids, request.prompt().tokensPerId());
            // The session's name is left out, as few clients send one.
            TraceRequest own = new TraceRequest(
                    request.number() ^ pass, List.of(), 0, prompt, request.outputTokens(), null, request.hints());
            play.add(new Turn(own, turn.prefillNanos(), turn.decodeNanos()));
        }
        return play;
    }

    double meanNanos() {
        return plays.stream()
                .flatMap(List::stream)
                .mapToLong(turn -> turn.prefillNanos() + turn.decodeNanos())
                .average()
                .orElseThrow();
    }
}
