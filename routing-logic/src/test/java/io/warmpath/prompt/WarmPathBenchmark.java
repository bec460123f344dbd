package io.warmpath.prompt;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints the table in docs/prompts.md. Arguments: a folder of Java source, then tokenizer folders. */
public final class WarmPathBenchmark {
    private static final int BODY_BYTES = 400_000;
    private static final int BODIES = 8;
    private static final long PHASE_NANOS = 1_500_000_000L;
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final ZonedDateTime NOW = Instant.EPOCH.atZone(ZoneOffset.UTC);

    private static long consumed;

    private interface Work {
        int on(byte[] body) throws Exception;
    }

    private record Cost(double millis, double kilobytes) {}

    private WarmPathBenchmark() {}

    public static void main(String[] args) throws Exception {
        List<String> sources = sources(Path.of(args[0]));
        System.out.println(
                "| Model | Body | Jackson's parse, ms | Our parse, ms | Whole, ms | Whole ÷ Jackson | Allocated, KB |");
        for (String name : List.of(args).subList(1, args.length)) {
            Path folder = Path.of(name);
            PromptEncoder encoder = PromptEncoder.load(folder, null);
            for (boolean tools : List.of(false, true)) {
                List<byte[]> bodies = new ArrayList<>();
                for (int seed = 0; seed < BODIES; seed++) {
                    bodies.add(conversation(sources, tools, new Random(seed)));
                }
                Cost jackson = cost(bodies, body -> JSON.readTree(body).size());
                Cost parse = cost(bodies, body -> parse(body).bodyBytes());
                Cost whole = cost(
                        bodies,
                        body -> encoder.encode(parse(body), Engine.VLLM, NOW, () -> false)
                                .length());
                System.out.printf(
                        Locale.ROOT,
                        "| %s | %s | %.2f | %.2f | %.2f | %.1f | %.0f |%n",
                        folder.getFileName(),
                        tools ? "agent" : "chat",
                        jackson.millis(),
                        parse.millis(),
                        whole.millis(),
                        whole.millis() / jackson.millis(),
                        whole.kilobytes());
            }
        }
        System.err.println("checksum " + consumed);
    }

    private static ParsedRequest parse(byte[] body) throws UnreadableRequestException {
        return ParsedRequest.parse(Api.CHAT, body, 0, body.length);
    }

    /** By this thread's CPU time, in the last of three phases. The others fill the cache and warm up the JIT. */
    private static Cost cost(List<byte[]> bodies, Work work) throws Exception {
        phase(bodies, work);
        phase(bodies, work);
        return phase(bodies, work);
    }

    private static Cost phase(List<byte[]> bodies, Work work) throws Exception {
        long start = THREADS.getCurrentThreadCpuTime();
        long allocated = THREADS.getCurrentThreadAllocatedBytes();
        int runs = 0;
        while (THREADS.getCurrentThreadCpuTime() - start < PHASE_NANOS) {
            consumed += work.on(bodies.get(runs++ % bodies.size()));
        }
        return new Cost(
                (THREADS.getCurrentThreadCpuTime() - start) / 1e6 / runs,
                (THREADS.getCurrentThreadAllocatedBytes() - allocated) / 1e3 / runs);
    }

    /** Turns that each quote a source file: as the user's text, or as the result of one of twenty tools. */
    private static byte[] conversation(List<String> sources, boolean tools, Random random) throws IOException {
        List<Object> messages = new ArrayList<>();
        Map<String, Object> body = new LinkedHashMap<>(Map.of("messages", messages));
        if (tools) {
            body.put(
                    "tools",
                    IntStream.range(0, 20)
                            .mapToObj(i -> tool(i, sources.get(i)))
                            .toList());
        }
        messages.add(Map.of("role", "user", "content", "Review these files."));
        while (JSON.writeValueAsBytes(body).length < BODY_BYTES) {
            String source = sources.get(random.nextInt(sources.size()));
            String id = "call" + messages.size();
            if (tools) {
                Object function = Map.of("name", "tool0", "arguments", "{\"path\": \"src/" + id + ".java\"}");
                Object call = Map.of("id", id, "type", "function", "function", function);
                messages.add(Map.of("role", "assistant", "content", "I’ll read on.", "tool_calls", List.of(call)));
                messages.add(Map.of("role", "tool", "tool_call_id", id, "content", source));
            } else {
                messages.add(Map.of("role", "assistant", "content", "That’s fine — send the next."));
                messages.add(Map.of("role", "user", "content", "Here’s another:\n" + source));
            }
        }
        return JSON.writeValueAsBytes(body);
    }

    private static Object tool(int number, String source) {
        Object schema = Map.of("type", "object", "properties", Map.of("path", Map.of("type", "string")));
        String description = source.substring(0, Math.min(source.length(), 800));
        Object function = Map.of("name", "tool" + number, "description", description, "parameters", schema);
        return Map.of("type", "function", "function", function);
    }

    private static List<String> sources(Path folder) throws IOException {
        List<String> sources = new ArrayList<>();
        try (Stream<Path> walk = Files.walk(folder)) {
            for (Path file : walk.filter(path -> path.toString().endsWith(".java"))
                    .sorted()
                    .toList()) {
                sources.add(Files.readString(file));
            }
        }
        return sources;
    }
}
