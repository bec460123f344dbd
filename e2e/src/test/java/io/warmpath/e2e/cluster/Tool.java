package io.warmpath.e2e.cluster;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Grpc;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/** One of the programs that {@code scripts/fetch-cluster-tools.sh} gets, running until it is closed. */
final class Tool implements AutoCloseable {
    private final Process process;

    private Tool(String name, String... arguments) throws IOException {
        process = command(name, arguments)
                .redirectErrorStream(true)
                .redirectOutput(Jar.scratchFile("-" + name + ".log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** Returns once it listens. */
    static Tool serving(InetSocketAddress address, String name, String... arguments) throws Exception {
        Tool tool = new Tool(name, arguments);
        eventually(() ->
                assertThat(Grpc.isListening(address)).as("%s listens", name).isTrue());
        return tool;
    }

    static Jar.Result run(String name, String... arguments) throws IOException, InterruptedException {
        return Jar.finish(command(name, arguments));
    }

    /** What it prints. It must succeed. */
    static String output(String name, String... arguments) throws IOException, InterruptedException {
        Jar.Result result = run(name, arguments);
        assertThat(result.status())
                .as("%s: %s%s", name, result.out(), result.err())
                .isZero();
        return result.out();
    }

    private static ProcessBuilder command(String name, String... arguments) {
        return new ProcessBuilder(
                Stream.concat(Stream.of(Assets.cluster("bin/" + name).toString()), Stream.of(arguments))
                        .toList());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
