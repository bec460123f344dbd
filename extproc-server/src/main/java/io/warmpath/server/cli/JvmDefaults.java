package io.warmpath.server.cli;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.StringArray;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Gives a server its {@link JvmFlags}. A jar cannot carry any, so on Linux the process replaces itself, keeping its
 * id, its streams and the user's own flags, which come later and win.
 */
final class JvmDefaults {
    private static final String PROPERTY = "warmpath.jvm-defaults";

    private JvmDefaults() {}

    /** Returns only if the JVM is not restarted. A JVM with an agent is not, since the agent would load twice. */
    static void apply(String[] arguments) {
        if (!Boolean.parseBoolean(System.getProperty(PROPERTY, "true")) || !Platform.isLinux()) {
            return;
        }
        List<String> own = ManagementFactory.getRuntimeMXBean().getInputArguments();
        if (own.stream().anyMatch(flag -> flag.startsWith("-javaagent") || flag.startsWith("-agent"))) {
            return;
        }
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(List.of(java));
        command.addAll(JvmFlags.forThisMachine().before(own));
        command.addAll(own);
        command.add("-D" + PROPERTY + "=false");
        command.addAll(launchedAs());
        command.addAll(List.of(arguments));
        try {
            Function execv = NativeLibrary.getInstance(Platform.C_LIBRARY_NAME).getFunction("execv");
            execv.invokeInt(new Object[] {java, new StringArray(command.toArray(String[]::new))});
            warn("execv failed with error " + Native.getLastError());
        } catch (LinkageError e) {
            warn(String.valueOf(e.getMessage()));
        }
    }

    /** A jar's manifest counts only under {@code -jar}. */
    private static List<String> launchedAs() {
        String classPath = System.getProperty("java.class.path");
        return System.getProperty("sun.java.command", "").startsWith(Main.class.getName())
                ? List.of("-cp", classPath, Main.class.getName())
                : List.of("-jar", classPath);
    }

    private static void warn(String cause) {
        LoggerFactory.getLogger(JvmDefaults.class)
                .warn("The JVM keeps its own defaults, and will take more CPU at first: {}", cause);
    }
}
