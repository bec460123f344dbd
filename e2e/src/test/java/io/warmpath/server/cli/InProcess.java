package io.warmpath.server.cli;

import io.warmpath.e2e.harness.Jar;
import java.io.PrintWriter;
import java.io.StringWriter;

/**
 * Runs a command that only prints in the test's own JVM. The tests generate over a hundred gateway configurations, and
 * each would cost a second's start. The manual's examples and the upgrade tests run the same commands from the jar.
 */
public final class InProcess {
    private InProcess() {}

    public static Jar.Result run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new Jar.Result(status, out.toString(), err.toString());
    }
}
