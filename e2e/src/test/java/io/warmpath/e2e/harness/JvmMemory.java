package io.warmpath.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What another JVM holds, by its own account and not by Warmpath's.
 *
 * @param heapBytes objects that survive a full collection
 * @param directBytes direct buffers and Netty's pools, which native memory tracking files under "Other"
 */
public record JvmMemory(long heapBytes, long directBytes) {
    static JvmMemory of(long pid) throws Exception {
        return new JvmMemory(
                jcmd(pid, "GC.class_histogram", "(?m)^Total\\s+\\d+\\s+(\\d+)"),
                1024 * jcmd(pid, "VM.native_memory summary scale=KB", "Other \\(reserved=\\d+KB, committed=(\\d+)KB"));
    }

    public long bytesAbove(JvmMemory earlier) {
        return heapBytes - earlier.heapBytes + directBytes - earlier.directBytes;
    }

    private static long jcmd(long pid, String command, String figure) throws Exception {
        Jar.Result result = Jar.finish(new ProcessBuilder(Jar.jdkTool("jcmd"), Long.toString(pid), command));
        Matcher match = Pattern.compile(figure).matcher(result.out());
        assertThat(match.find()).as("%s in %s", figure, result).isTrue();
        return Long.parseLong(match.group(1));
    }
}
