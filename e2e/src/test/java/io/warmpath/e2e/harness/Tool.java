package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** One of the programs that a profile fetches, running until it is closed. */
public final class Tool implements AutoCloseable {
    private final Process process;

    public Tool(String name, ProcessBuilder command) throws IOException {
        process = command.redirectErrorStream(true)
                .redirectOutput(Jar.scratchFile("-" + name + ".log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** Returns once it listens. */
    public static Tool serving(InetSocketAddress address, String name, String... arguments) throws Exception {
        Tool tool = new Tool(name, command(name, arguments));
        eventually(() ->
                assertThat(Grpc.isListening(address)).as("%s listens", name).isTrue());
        return tool;
    }

    public static Jar.Result run(String name, String... arguments) throws IOException, InterruptedException {
        return Jar.finish(command(name, arguments));
    }

    /** What it prints. It must succeed. */
    public static String output(String name, String... arguments) throws IOException, InterruptedException {
        Jar.Result result = run(name, arguments);
        assertThat(result.status())
                .as("%s: %s%s", name, result.out(), result.err())
                .isZero();
        return result.out();
    }

    public static ProcessBuilder command(String name, String... arguments) {
        return new ProcessBuilder(
                Stream.concat(Stream.of(Assets.cluster("bin/" + name).toString()), Stream.of(arguments))
                        .toList());
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }
}
