package io.warmpath.server.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The JVM flags that suit a server on one machine. */
record JvmFlags(int processors, long maxHeapBytes, boolean hugePagesOnRequest) {
    private static final Path HUGE_PAGES = Path.of("/sys/kernel/mm/transparent_hugepage/enabled");
    private static final long SMALL_HEAP_BYTES = 2L << 30;
    private static final Pattern CHOOSES_COLLECTION =
            Pattern.compile("-XX:[-+]Use\\w+GC|-Xmn.*|-XX:\\w*(New|HeapFree)\\w+=.*");

    private static final List<String> ALWAYS = List.of(
            // With the default inlining limits the compiler takes half a core for minutes, and gains nothing here.
            "-XX:MaxInlineLevel=6",
            "-XX:InlineSmallCode=1000",
            "-XX:FreqInlineSize=120",
            // Code that runs once for a request would otherwise stay slow for the first 5,000.
            "-XX:CompileThresholdScaling=0.2",
            // Netty would record a stack trace for one buffer in 128.
            "-Dio.grpc.netty.shaded.io.netty.leakDetection.level=disabled",
            // A gateway carries on without a dead Warmpath, but waits for one that is half alive.
            "-XX:+ExitOnOutOfMemoryError");

    /** A young generation that fits the CPU's cache frees bodies. Objects that outlive a request live long. */
    private static final List<String> SERIAL =
            List.of("-XX:+UseSerialGC", "-Xmn32m", "-XX:MaxTenuringThreshold=1", "-XX:MinHeapFreeRatio=55");

    static JvmFlags forThisMachine() {
        Runtime runtime = Runtime.getRuntime();
        return new JvmFlags(runtime.availableProcessors(), runtime.maxMemory(), grantsHugePages());
    }

    private static boolean grantsHugePages() {
        try {
            return Files.readString(HUGE_PAGES).contains("[madvise]");
        } catch (IOException notInThisKernel) {
            return false;
        }
    }

    /** The flags to put before the user's own. The JVM refuses two collectors, so the user's choice replaces ours. */
    List<String> before(List<String> own) {
        List<String> flags = new ArrayList<>(ALWAYS);
        if (hugePagesOnRequest) {
            flags.add("-XX:+UseTransparentHugePages");
        }
        if (processors <= 2) {
            // With a common pool of one, the JDK's HTTP client starts a thread for every response.
            flags.add("-Djava.util.concurrent.ForkJoinPool.common.parallelism=2");
        }
        // G1 is worth its CPU where a full collection would be long, and there are cores to spare.
        boolean small = processors <= 2 || maxHeapBytes <= SMALL_HEAP_BYTES;
        if (small && own.stream().noneMatch(CHOOSES_COLLECTION.asMatchPredicate())) {
            flags.addAll(SERIAL);
        }
        return flags;
    }
}
