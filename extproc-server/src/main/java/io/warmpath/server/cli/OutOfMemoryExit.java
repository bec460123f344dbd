package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import io.warmpath.log.FaultLog;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/**
 * Ends the process when the heap runs out, since a gateway carries on without a dead Warmpath but waits for one that is
 * half alive. The launcher has the JVM do that, but a jar cannot carry flags. So this looks at every error that ends a
 * thread, or that our code or a library reports.
 */
final class OutOfMemoryExit extends TurboFilter {
    /** As with {@code -XX:+ExitOnOutOfMemoryError}. */
    private static final int STATUS = 3;

    private static final int MAX_CAUSES = 8;

    // Made beforehand, since there will be no memory to make them in.
    private static final byte[] MESSAGE = "Terminating due to java.lang.OutOfMemoryError\n".getBytes(UTF_8);
    private static final FileOutputStream STDERR = new FileOutputStream(FileDescriptor.err);

    private OutOfMemoryExit() {}

    static void install() {
        // Halting would otherwise load the JDK's shutdown class, which takes memory too.
        Runtime.getRuntime().removeShutdownHook(new Thread(() -> {}));
        check(new IllegalStateException("this call links the check"));

        FaultLog.onEveryFault(OutOfMemoryExit::check);
        ((LoggerContext) LoggerFactory.getILoggerFactory()).addTurboFilter(new OutOfMemoryExit());
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> {
            check(fault);
            System.err.print("Exception in thread \"" + thread.getName() + "\" ");
            fault.printStackTrace();
        });
    }

    @Override
    public FilterReply decide(
            @Nullable Marker marker,
            Logger logger,
            Level level,
            @Nullable String format,
            @Nullable Object @Nullable [] arguments,
            @Nullable Throwable fault) {
        check(fault);
        if (arguments != null && arguments.length > 0 && arguments[arguments.length - 1] instanceof Throwable last) {
            check(last);
        }
        return FilterReply.NEUTRAL;
    }

    private static void check(@Nullable Throwable fault) {
        Throwable cause = fault;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            // A connection that gets no direct buffer is closed, which frees its others.
            if (String.valueOf(cause.getMessage()).contains("direct")) {
                return;
            } else if (cause instanceof OutOfMemoryError) {
                exit();
            }
        }
    }

    private static void exit() {
        try {
            STDERR.write(MESSAGE);
        } catch (IOException nobodyReads) {
            // The status still tells.
        } finally {
            Runtime.getRuntime().halt(STATUS);
        }
    }
}
