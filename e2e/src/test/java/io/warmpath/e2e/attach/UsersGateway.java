package io.warmpath.e2e.attach;

import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.EchoWorker;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.server.cli.InProcess;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Three workers, a website and Warmpath, for the bootstraps under {@code gateways/shapes}. */
final class UsersGateway implements Shared.Fixture {
    final List<EchoWorker> workers =
            List.of(new EchoWorker(Workers.MODEL), new EchoWorker(Workers.MODEL), new EchoWorker(Workers.MODEL));
    final EchoWorker web = new EchoWorker(null);
    final Deployment warmpath = start(setup -> setup);
    private final String version = "--envoy-version=" + Envoy.version();

    UsersGateway() throws Exception {}

    Deployment start(UnaryOperator<Deployment.Setup> change) throws Exception {
        Deployment started =
                change.apply(new Deployment.Setup(EchoWorker.settings(workers))).start();
        started.awaitUsable(EchoWorker.names(workers));
        return started;
    }

    /** Its own two ports are left open, for {@link #run}. */
    String shape(String name) throws IOException {
        String text = Files.readString(Assets.root().resolve("e2e/src/test/resources/gateways/shapes/" + name));
        for (int i = 0; i < workers.size(); i++) {
            text = text.replace(
                    "WORKER_" + i, Integer.toString(workers.get(i).address().getPort()));
        }
        return text.replace("WEB_PORT", Integer.toString(web.address().getPort()));
    }

    String attach(String bootstrap, Deployment to, String... flags) throws Exception {
        Path file = Files.writeString(Jar.scratchFile(".yaml"), bootstrap);
        return InProcess.run(Stream.concat(
                                Stream.of(
                                        "attach",
                                        "--envoy=" + file,
                                        "--cluster=llm",
                                        "--config=" + to.config(),
                                        version),
                                Stream.of(flags))
                        .toArray(String[]::new))
                .ok()
                .out();
    }

    static Envoy run(String bootstrap) throws Exception {
        InetSocketAddress listen = Loopback.free();
        InetSocketAddress admin = Loopback.free();
        Envoy envoy = new Envoy(
                bootstrap
                        .replace("LISTEN_PORT", Integer.toString(listen.getPort()))
                        .replace("ADMIN_PORT", Integer.toString(admin.getPort())),
                listen,
                admin);
        if (bootstrap.contains("readiness")) {
            envoy.awaitProcessor(true);
        }
        return envoy;
    }

    @Override
    public void close() throws IOException {
        warmpath.close();
        web.close();
        for (EchoWorker worker : workers) {
            worker.close();
        }
    }
}
