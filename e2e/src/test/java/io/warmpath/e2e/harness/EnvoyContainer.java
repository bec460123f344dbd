package io.warmpath.e2e.harness;

import static io.warmpath.e2e.harness.Eventually.eventually;

import io.warmpath.server.demo.EnvoyBinary;
import java.nio.file.Files;
import java.nio.file.Path;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** The official image, on the host's network so that it reaches the tests' loopback servers. */
final class EnvoyContainer implements Envoy.Running {
    private static final String IMAGE = "envoyproxy/envoy:v" + EnvoyBinary.VERSION;

    private final GenericContainer<?> container = new GenericContainer<>(IMAGE);

    /** An Envoy that the user has installed comes first. Only Linux lets a container share the host's loopback. */
    static boolean isPreferred() {
        return EnvoyBinary.installed(System.getenv()).isEmpty()
                && System.getProperty("os.name").equals("Linux")
                && Files.exists(Path.of("/var/run/docker.sock"))
                && DockerClientFactory.instance().isDockerAvailable();
    }

    @SuppressWarnings("deprecation") // a copy would not show files that change
    EnvoyContainer(String bootstrap, Client admin) throws Exception {
        Path file = Files.writeString(Jar.scratchFile(".yaml"), bootstrap);
        container
                .withNetworkMode("host")
                .withEnv("ENVOY_UID", "0")
                .withFileSystemBind(
                        file.getParent().toString(), file.getParent().toString(), BindMode.READ_WRITE)
                .withCommand(
                        "envoy",
                        "-c",
                        file.toString(),
                        "--disable-hot-restart",
                        "--concurrency",
                        "1",
                        "--log-level",
                        "warn")
                .waitingFor(Wait.forSuccessfulCommand("true"))
                .start();
        eventually(() -> admin.get("/ready").ok());
    }

    @Override
    public String log() {
        return container.getLogs();
    }

    @Override
    public void close() {
        container.stop();
    }
}
