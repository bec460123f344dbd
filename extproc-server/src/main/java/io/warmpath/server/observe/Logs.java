package io.warmpath.server.observe;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.warmpath.server.config.ObserveConfig;
import java.nio.charset.StandardCharsets;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Sets up the log, on standard error. Logback finds this class as a service. */
public final class Logs extends ContextAwareBase implements Configurator {
    static final String DECISIONS = "io.warmpath.decisions";

    private static final int MAX_WAITING_DECISIONS = 8192;
    private static final LogLines LINES = new LogLines();

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setLayout(LINES);
        encoder.setCharset(StandardCharsets.UTF_8);
        ConsoleAppender<ILoggingEvent> stderr = new ConsoleAppender<>();
        stderr.setContext(loggers);
        stderr.setTarget("System.err");
        stderr.setEncoder(encoder);
        stderr.start();
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(stderr);
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.INFO);
        loggers.getLogger("ai.djl").setLevel(Level.WARN);
        // Discovery reports the same troubles, less often.
        loggers.getLogger("io.fabric8").setLevel(Level.OFF);
        loggers.getLogger("redis.clients").setLevel(Level.OFF);
        loggers.getLogger("io.grpc.netty.shaded.io.netty.util.internal.MacAddressUtil")
                .setLevel(Level.ERROR);

        // Decisions are logged on event loops, which a slow reader must not stop.
        AsyncAppender queued = new AsyncAppender();
        queued.setContext(loggers);
        queued.setQueueSize(MAX_WAITING_DECISIONS);
        queued.setNeverBlock(true);
        queued.addAppender(stderr);
        queued.start();
        loggers.getLogger(DECISIONS).addAppender(queued);
        loggers.getLogger(DECISIONS).setAdditive(false);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** Also takes over what libraries write through the JDK's logging. */
    public static void use(ObserveConfig.LogFormat format) {
        LINES.setFormat(format);
        if (!SLF4JBridgeHandler.isInstalled()) {
            SLF4JBridgeHandler.removeHandlersForRootLogger();
            SLF4JBridgeHandler.install();
        }
    }

    public static void warningsOnly() {
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
    }
}
