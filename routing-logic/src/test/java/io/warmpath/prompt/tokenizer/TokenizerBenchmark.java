package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Times the fast path beside the Hugging Face library. Arguments: a folder of Go source, and a tokenizer folder. */
public final class TokenizerBenchmark {
    private static final int PROMPT_BYTES = 400_000;
    private static final int MAX_PROMPTS = 120;

    private TokenizerBenchmark() {}

    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[1]);
        long start = System.nanoTime();
        Tokenizer tokenizer = Tokenizer.load(folder, new SegmentCache(256 << 20, new Random(1)));
        double loadSeconds = (System.nanoTime() - start) / 1e9;

        List<byte[]> allPrompts = prompts(Path.of(args[0]));
        // No prompt is seen twice. The first third only warms up the JIT and the pre-token cache.
        List<byte[]> prompts = tokenizer.isFastPath() ? allPrompts : allPrompts.subList(0, 12);
        int third = prompts.size() / 3;
        TokenBuffer out = new TokenBuffer();
        Consumer<byte[]> encode = prompt -> {
            out.setSize(0);
            tokenizer.encode(prompt, 0, prompt.length, false, out, () -> false);
        };
        prompts.subList(0, third).forEach(encode);
        double cold = megabytesPerSecond(prompts.subList(third, prompts.size()), encode);

        List<byte[]> repeats =
                IntStream.range(0, 1500).mapToObj(i -> prompts.get(i % 6)).toList();
        repeats.forEach(encode);
        double warm = megabytesPerSecond(repeats, encode);

        NativeTokenizer library = new NativeTokenizer(Files.readString(folder.resolve("tokenizer.json")));
        double reference = megabytesPerSecond(prompts.subList(third, third + 8), prompt -> {
            out.setSize(0);
            library.encode(new String(prompt, UTF_8), out);
        });
        System.out.printf(
                Locale.ROOT,
                "%s: load %.1f s, library %.1f MB/s, new text %.1fx, seen text %.0fx%n",
                folder.getFileName(),
                loadSeconds,
                reference,
                cold / reference,
                warm / reference);
    }

    /** By this thread's CPU time, which other processes disturb less than the clock. */
    private static double megabytesPerSecond(List<byte[]> prompts, Consumer<byte[]> encode) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long start = threads.getCurrentThreadCpuTime();
        prompts.forEach(encode);
        long nanos = threads.getCurrentThreadCpuTime() - start;
        return prompts.stream().mapToLong(prompt -> prompt.length).sum() * 1e3 / nanos;
    }

    /** The files in a seeded random order, joined and cut to size. */
    private static List<byte[]> prompts(Path sources) throws IOException {
        List<Path> files;
        try (Stream<Path> walk = Files.walk(sources.toRealPath())) {
            files = walk.filter(file -> file.toString().endsWith(".go") && Files.isRegularFile(file))
                    .sorted()
                    .collect(Collectors.toCollection(ArrayList::new));
        }
        Collections.shuffle(files, new Random(1));
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (Path file : files) {
            joined.writeBytes(Files.readAllBytes(file));
        }
        byte[] text = joined.toByteArray();
        return IntStream.range(0, Math.min(MAX_PROMPTS, text.length / PROMPT_BYTES))
                .mapToObj(i -> Arrays.copyOfRange(text, i * PROMPT_BYTES, (i + 1) * PROMPT_BYTES))
                .toList();
    }
}
